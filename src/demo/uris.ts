export const DEMO_URIS = {
  forecast: 'demo://forecast',
  profile: 'demo://profile',
  guide: 'demo://guide',
} as const;
