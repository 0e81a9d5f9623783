export const MIB = 1024 * 1024;

export const LIMITS = {
  responseBytes: 32 * MIB,
  bodyBytesPerServer: 256 * MIB,
  pagesPerList: 5_000,
  partitionsPerServer: 64,
  eventsPerServer: 200_000,
  subscribedUris: 1_000,
} as const;
