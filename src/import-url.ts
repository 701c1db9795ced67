/** The bin has this in a file that Node loads itself, since code that comes from a V8 cache cannot use `import()`. */
export const importUrl = (url: string): Promise<unknown> => import(url);
