// hookproof's tools for Claude. They are served from `tool.run`, behind the permission check.
// Starting a server takes the person's own yes, and nothing here ever passes --allow-writes.

import type { EngineInterface, Register } from 'claude-code'
import { REVIEWER, TOOLS } from './specs'

type Answer = { result: string } | { deny: string }
type Outcome = { exitCode: number; stdout: string; stderr: string }

const VERDICTS: Record<number, string> = { 0: 'no FAIL', 1: 'FAIL', 3: 'no evidence' }
const TEN_MINUTES = 600_000
const YES = 'Start'

let binary = 'hookproof'
let audits = 0

async function run($: EngineInterface, words: string[]): Promise<Outcome> {
  try {
    return await $.process.run([binary, ...words], { timeoutMs: TEN_MINUTES })
  } catch (error) {
    return { exitCode: -1, stdout: '', stderr: `Cannot run ${binary}: ${String(error)}. The plugin's "binary" option names it.` }
  }
}

async function audit($: EngineInterface, words: string[]): Promise<Answer> {
  const { exitCode, stdout, stderr } = await run($, words)
  const verdict = VERDICTS[exitCode]
  if (verdict === undefined) return { deny: stderr.trim() || `hookproof ended with exit code ${exitCode}.` }
  audits += 1
  $.ui.status(`hookproof: ${audits} ${audits === 1 ? 'audit' : 'audits'}, last: ${verdict}`)
  return { result: stdout + stderr }
}

/** With nobody to ask, the answer is no. */
async function personAgrees($: EngineInterface, question: string): Promise<boolean> {
  try {
    return (await $.ui.ask(question, ['Do not start', YES])) === YES
  } catch {
    return false
  }
}

/** The client does not check input against the schema, and no value may pass for a flag. */
function complaintAbout(input: Record<string, unknown>, optional: string[], required: string[] = []): string | undefined {
  const isWord = (value: unknown): boolean => typeof value === 'string' && /^[^-\p{Cc}]\P{Cc}*$/u.test(value)
  const wrong = [...required, ...optional.filter(name => input[name] !== undefined)].find(name => !isWord(input[name]))
  return wrong && `\`${wrong}\` must be one line of text that does not start with a dash.`
}

function flag(name: string, value: unknown): string[] {
  return value === undefined ? [] : [`--${name}=${value as string}`]
}

/** `report` is that of `hooks`, as JSON. It is empty if that could not run. */
function commandsAwaitingConsent(report: string): string[] {
  if (!report.includes('no consent to run it')) return []
  const { hooks } = JSON.parse(report) as { hooks: { command?: string }[] }
  return hooks.flatMap(hook => hook.command ?? [])
}

async function auditHooks($: EngineInterface, input: Record<string, unknown>): Promise<Answer> {
  const complaint = complaintAbout(input, ['dir'])
  if (complaint) return { deny: complaint }
  const words = ['hooks', (input.dir as string | undefined) ?? '.']
  // Without --yes it only reads files, and says what it would have started.
  const { stdout } = await run($, [...words, '--output=json'])
  const commands = new Set([...stdout.matchAll(/no consent to start or contact `(.*)`; --yes/g)].map(found => found[1]))
  for (const command of commandsAwaitingConsent(stdout)) commands.add(command)
  const question = `To audit the hooks, hookproof would run or contact: ${[...commands].join('; ')}. Start them?`
  const agreed = commands.size > 0 && (await personAgrees($, question))
  return audit($, agreed ? [...words, '--yes'] : words)
}

async function testHooks($: EngineInterface, input: Record<string, unknown>): Promise<Answer> {
  const complaint = complaintAbout(input, ['dir', 'only'])
  if (complaint) return { deny: complaint }
  const dir = (input.dir as string | undefined) ?? '.'
  if (!(await personAgrees($, `To test them, hookproof would run the hooks of ${dir} on a throwaway overlay, with no network. Start them?`))) {
    return { deny: 'The person did not agree to run the hooks. They can run `hookproof test --isolate` themselves.' }
  }
  return audit($, ['test', '--isolate', `--project=${dir}`, ...(input.only === undefined ? [] : ['-k', input.only as string])])
}

async function auditServer($: EngineInterface, input: Record<string, unknown>): Promise<Answer> {
  const complaint = complaintAbout(input, ['server', 'event'], ['config'])
  if (complaint) return { deny: complaint }
  const which = input.server === undefined ? 'the server' : `the server ${input.server as string}`
  const question = `hookproof would start ${which} in ${String(input.config)}, and call its read-only tools and any that the file lists under "probes". Start it?`
  if (!(await personAgrees($, question))) {
    return { deny: 'The person did not agree to start the server. They can run `hookproof check` themselves.' }
  }
  return audit($, ['check', String(input.config), ...flag('server', input.server), ...flag('event', input.event)])
}

async function explain($: EngineInterface, input: Record<string, unknown>): Promise<Answer> {
  const complaint = complaintAbout(input, [], ['code'])
  if (complaint) return { deny: complaint }
  const { exitCode, stdout, stderr } = await run($, ['explain', String(input.code)])
  return exitCode === 0 ? { result: stdout } : { deny: stderr.trim() }
}

export const register: Register = (on, options) => {
  if (typeof options.binary === 'string' && options.binary !== '') binary = options.binary

  on('session.start', async ($, e, next) => {
    for (const tool of TOOLS) await $.tool.register(tool)
    await $.agent.register(REVIEWER)
    return next(e)
  })

  // A hook that throws is skipped, and its message would be lost to Claude.
  on('tool.run', { tool: 'mcp__hookproof__test_hooks' }, ($, e) => testHooks($, e)).catch((_, __, next) => ({ deny: `hookproof failed: ${next.error.message}` }))
  on('tool.run', { tool: 'mcp__hookproof__audit_hooks' }, ($, e) => auditHooks($, e)).catch((_, __, next) => ({ deny: `hookproof failed: ${next.error.message}` }))
  on('tool.run', { tool: 'mcp__hookproof__audit_server' }, ($, e) => auditServer($, e)).catch((_, __, next) => ({ deny: `hookproof failed: ${next.error.message}` }))
  on('tool.run', { tool: 'mcp__hookproof__explain' }, ($, e) => explain($, e)).catch((_, __, next) => ({ deny: `hookproof failed: ${next.error.message}` }))
}
