import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Snippets } from '../../src/audit/snippets';
import { Icon } from './icon';

const LANGUAGES = { typescript: 'TypeScript', python: 'Python' } as const;

export function Snippet({ snippets }: { readonly snippets: Snippets }): VNode {
  const [language, setLanguage] = useState<keyof Snippets>('typescript');
  return (
    <div class="snippet">
      <div class="actions">
        {(Object.keys(LANGUAGES) as (keyof Snippets)[]).map((key) => (
          <button class="flat" aria-pressed={key === language} onClick={() => setLanguage(key)}>
            {LANGUAGES[key]}
          </button>
        ))}
        <span class="spacer" />
        <button class="flat" onClick={() => void navigator.clipboard.writeText(snippets[language])}>
          <Icon name="copy" /> Copy
        </button>
      </div>
      <pre>
        <code>{snippets[language]}</code>
      </pre>
    </div>
  );
}
