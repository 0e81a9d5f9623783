import { useEffect, useRef, useState } from 'preact/hooks';

/**
 * Asks the host again whenever `inputs` change, one question at a time, so that a busy host is not flooded.
 * It keeps the last answer meanwhile, so nothing flickers.
 */
export function useFetched<T>(fetch: () => Promise<T>, inputs: readonly unknown[]): T | undefined {
  const [value, setValue] = useState<T>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    let isCurrent = true;
    const ask = async (): Promise<unknown> => isCurrent && setValue(await fetch());
    queue.current = queue.current.then(ask, ask);
    return (): void => void (isCurrent = false);
  }, inputs);
  return value;
}
