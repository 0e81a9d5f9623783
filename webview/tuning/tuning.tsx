import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { snippetsFor } from '../../src/audit/snippets';
import { subjectId } from '../../src/cache/keys';
import { isList } from '../../src/cache/methods';
import { advise, DEFAULT_BUDGET } from '../../src/tuning/advice';
import type { Traffic } from '../../src/tuning/what-if';
import { subjectLabel } from '../../src/view/labels';
import { duration } from '../../src/view/text';
import { Choice, NumberField } from '../controls/fields';
import { Snippet } from '../controls/snippet';
import { Button } from '../controls/toolkit';
import { host, run } from '../host';
import { remembered } from '../preferences';
import { isActive, now, rows, server } from '../store';
import { useFetched } from '../use-fetched';
import { WhatIf } from './what-if';

const REFRESH_MS = 2_000;
const MOST_CHOICES = 500;

const chosen = remembered('tuningSubject', '');
const maxStalePercent = remembered('maxStale', DEFAULT_BUDGET.maxStale * 100);
const maxDelaySeconds = remembered('maxDelay', DEFAULT_BUDGET.maxDelayMs / 1_000);

export function Tuning(): VNode {
  const subjects = useMemo(
    () => new Map([...rows.value.byId.values()].map(({ subject }) => [subjectId(subject), subject])),
    [rows.value],
  );
  const id = subjects.has(chosen.value)
    ? chosen.value
    : ([...subjects].find(([, { method }]) => isList(method)) ?? [...subjects][0])?.[0];
  const traffic = useFetched(
    () => host.traffic(id ?? ''),
    [id, server.value?.name, Math.floor(now.value / REFRESH_MS)],
  );
  const options = [...subjects]
    .slice(0, MOST_CHOICES)
    .map(([value, subject]) => ({ value, label: subjectLabel(subject) }));
  return (
    <main class="sheet tuning" tabIndex={0}>
      <div class="actions">
        <Choice
          label="Result"
          value={id ?? ''}
          options={options}
          onChange={(value) => (chosen.value = value)}
        />
        <NumberField label="Stale answers at most" unit="%" max={100} value={maxStalePercent} />
        <NumberField label="Delay at most" unit="s" value={maxDelaySeconds} />
        {isActive.value && !server.value?.watch && (
          <Button
            appearance="primary"
            title="Probe beside the cache, to learn how often results change"
            onClick={() => run('watch')}
          >
            Watch
          </Button>
        )}
      </div>
      {traffic && traffic.pageTtls.length > 0 ? (
        <Advised key={id} traffic={traffic} />
      ) : (
        <p class="muted">This result has not been fetched whole yet.</p>
      )}
    </main>
  );
}

function Advised({ traffic }: { readonly traffic: Traffic }): VNode {
  const budget = { maxStale: maxStalePercent.value / 100, maxDelayMs: maxDelaySeconds.value * 1_000 };
  const advice = useMemo(
    () => advise(traffic, budget, duration),
    [traffic, budget.maxStale, budget.maxDelayMs],
  );
  const { recommendedTtlMs: ttlMs, currentTtlMs, cacheScope, assumptions } = advice;
  return (
    <>
      <section class="advice" aria-label="Advice">
        <div>
          <h2>
            Advised TTL: {duration(ttlMs)} <span class="muted">now {duration(currentTtlMs)}</span>
          </h2>
          {assumptions.map((line) => (
            <p class="muted">{line}</p>
          ))}
        </div>
        <Snippet snippets={snippetsFor(traffic.subject, { ttlMs, cacheScope })} />
      </section>
      <WhatIf key={subjectId(traffic.subject)} traffic={traffic} advisedMs={ttlMs} />
    </>
  );
}
