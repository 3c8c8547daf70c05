// hookproof writes this file anew for each run.

/** Where hookproof listens. */
export const BRIDGE: { url: string; socketPath?: string } = { url: 'http://localhost/' }
/** The plugin under audit. */
export const AUDITED: string = ''
