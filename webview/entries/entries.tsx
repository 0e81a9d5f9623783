import type { VNode } from 'preact';
import { DetailPane } from './detail';
import { selection } from './lines';
import { Table } from './table';

export function Entries(): VNode {
  const selected = selection.value;
  return (
    <main class="split">
      <Table />
      {selected && <DetailPane row={selected.row} />}
    </main>
  );
}
