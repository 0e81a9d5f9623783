import { useEffect, useState } from 'preact/hooks';

/** Asks the host again whenever `inputs` change. It keeps the last answer meanwhile, so nothing flickers. */
export function useFetched<T>(fetch: () => Promise<T>, inputs: readonly unknown[]): T | undefined {
  const [value, setValue] = useState<T>();
  useEffect(() => {
    let isCurrent = true;
    void fetch().then((answer) => isCurrent && setValue(answer));
    return (): void => void (isCurrent = false);
  }, inputs);
  return value;
}
