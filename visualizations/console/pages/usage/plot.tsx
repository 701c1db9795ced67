import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Counts, sumOf, tokensOf } from "../../../../machines/usage.ts";
import type { UsageReport } from "../../usage-protocol.ts";
import { costInWords, counted, tokensInWords } from "../../usage-words.ts";

const DAY_MS = 86_400_000;
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

interface Measure {
  title: string;
  /** The parts of a day's bar, from the bottom up. */
  parts: Record<string, (counts: Counts) => number>;
  onAxis(value: number): string;
}

export const MEASURES = {
  cost: { title: "Cost", parts: { Cost: ({ cost }) => cost }, onAxis: (value) => `$${compact.format(value)}` },
  tokens: {
    title: "Tokens",
    parts: {
      Input: ({ input, cacheRead }) => input - cacheRead,
      Output: ({ output }) => output,
      "Read from a cache": ({ cacheRead }) => cacheRead,
    },
    onAxis: (value) => compact.format(value),
  },
} satisfies Record<string, Measure>;

/** The least of 1, 2 or 5 times a power of ten that is as high. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

function everyDay({ from, to, by }: UsageReport): { label: string; counts: Counts }[] {
  const used = new Map(by.day?.map((row) => [Date.parse(row.name), row]));
  return Array.from({ length: (Date.parse(to) - Date.parse(from)) / DAY_MS + 1 }, (_, index) => {
    const at = Date.parse(from) + index * DAY_MS;
    return { label: dayFormat.format(at), counts: used.get(at) ?? sumOf([]) };
  });
}

const dayInWords = ({ label, counts }: ReturnType<typeof everyDay>[number]): string =>
  `${label}: ${counted(counts.calls, "call")}, ${tokensInWords(tokensOf(counts))} tokens, ${costInWords(counts)}`;

/** A bar for each day, and a line at the day's budget if there is one. */
export function Plot({ report, measure, limit }: { report: UsageReport; measure: Measure; limit?: number }): VNode {
  const [pointedAt, point] = useState<number>();
  const days = everyDay(report);
  const parts = Object.entries(measure.parts);
  const heights = days.map(({ counts }) => parts.reduce((sum, [, of]) => sum + of(counts), 0));
  const top = roundUp(Math.max(...heights, limit ?? 0) || 1);
  const share = (value: number): string => `${(100 * value) / top}%`;
  const shown = days[pointedAt ?? -1] ?? days.at(-1);

  return (
    <figure class="plot">
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{measure.onAxis(value)}</span>
        ))}
      </div>
      <ol class="bars" aria-label={`${measure.title} by day`} onPointerLeave={() => point(undefined)}>
        {days.map((day, index) => (
          <li key={index} aria-label={dayInWords(day)} aria-current={day === shown} onPointerEnter={() => point(index)}>
            {parts.map(([name, of], part) => (
              <span key={name} data-part={part} style={{ height: share(of(day.counts)) }} />
            ))}
          </li>
        ))}
        {limit !== undefined && <li class="limit" aria-hidden="true" style={{ bottom: share(limit) }} />}
      </ol>
      <div class="days" aria-hidden="true">
        {[0, days.length >> 1, days.length - 1].map((index) => (
          <span key={index}>{days[index]?.label}</span>
        ))}
      </div>
      <figcaption>
        <output class="grow">{shown && dayInWords(shown)}</output>
        {parts.length > 1 &&
          parts.map(([name], part) => (
            <span key={name}>
              <i data-part={part} /> {name}
            </span>
          ))}
        {limit !== undefined && (
          <span>
            <i class="limit" /> Budget
          </span>
        )}
      </figcaption>
    </figure>
  );
}
