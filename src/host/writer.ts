import type { TRANSACTIONS } from "../transactions.ts";

type Transactions = typeof TRANSACTIONS;

export type TransactionName = keyof Transactions;
export type InputOf<Name extends TransactionName> = Parameters<Transactions[Name]>[3];
export type ResultOf<Name extends TransactionName> = ReturnType<Transactions[Name]>;
export type Job = { [Name in TransactionName]: { name: Name; input: InputOf<Name> } }[TransactionName];

/** The only way to change what is stored. A scope's transactions run in the order in which they are given. */
export interface Writer {
  /** Nothing can be stored just now. */
  readonly isFailing: boolean;
  /** Resolves once the work is stored. Rejects if it throws, or if storage stays unavailable. */
  request<Name extends TransactionName>(scope: string, name: Name, input: InputOf<Name>): Promise<ResultOf<Name>>;
  /** For work that nobody else will repeat, such as a model's answer. It waits for storage however long that takes. */
  submit<Name extends TransactionName>(
    scope: string,
    name: Name,
    input: InputOf<Name>,
    committed?: (result: ResultOf<Name>) => void,
  ): void;
}
