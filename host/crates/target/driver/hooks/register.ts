// Runs inside Claude Code, loaded before the mod under audit so that its hooks are the outer ones.
// One slash command fetches jobs from hookproof and calls the mod's tools, with no model involved.

import type { EngineInterface, Register, ToolSpec } from 'claude-code'
import { AUDITED, BRIDGE } from './bridge'

type Job = { id: number; tool: string; arguments: Record<string, unknown> }
type Link = { plugin: string; outcome: string }
/** A `$` call of the mod, with the paths that it wrote to. */
type Use = { method: string; paths: string[]; sends: boolean }
type Serving = { stage: 'tool.call' | 'tool.run' | 'none'; answer?: unknown; ms?: number; uses: Use[] }

const client = crypto.randomUUID()
const specs = new Map<string, ToolSpec>()
const listed = new Map<string, object>()
const described = new Map<string, { description: string; isDeferred?: unknown }>()
/** Calls that have not reached `tool.call` yet, and those under way by their id. */
const starting: Serving[] = []
const running = new Map<string, Serving>()

async function tell($: EngineInterface, message: object): Promise<string> {
  const body = JSON.stringify({ client, ...message })
  return (await $.http.fetch(BRIDGE.url, { method: 'POST', body, socketPath: BRIDGE.socketPath })).text
}

function useOf(method: string, input: Record<string, unknown>): Use {
  const writes = /^fs\.(write|remove|rename|copy)$/.test(method)
  const places = writes ? [input.path, input.to, method === 'fs.rename' ? input.from : undefined] : []
  const init = (input.init ?? input) as { method?: string }
  return {
    method,
    paths: places.filter((place): place is string => typeof place === 'string'),
    sends: method.startsWith('http.') && !['GET', 'HEAD'].includes((init.method ?? 'GET').toUpperCase()),
  }
}

/** Notes the answer if the mod gave one, instead of leaving the call to the engine. */
function note(serving: Serving, stage: Serving['stage'], answer: unknown, trace: readonly Link[], started: number): void {
  serving.ms = performance.now() - started
  if (trace.every(link => link.plugin !== 'engine')) {
    serving.stage = stage
    serving.answer = answer
  }
}

async function listing($: EngineInterface): Promise<object> {
  // Measuring the context makes the client describe its tools, as it would for a model.
  const usage = await $.session.usage({ breakdown: 'summary' }).catch(() => undefined)
  const prefix = `mcp__${AUDITED}__`
  const own = (await $.tool.list()).filter(tool => tool.name.startsWith(prefix) || listed.has(tool.name))
  const tools = own.map(tool => {
    const name = tool.name.startsWith(prefix) ? tool.name.slice(prefix.length) : tool.name
    return { ...tool, ...(listed.get(tool.name) ?? specs.get(name)), ...described.get(tool.name), name, fullName: tool.name }
  })
  const agents = (usage?.context.breakdown?.agents ?? []).map(agent => agent.agentType).filter(type => type.startsWith(`${AUDITED}:`))
  return { version: (await $.session.version()).version, tools, agents }
}

async function serve($: EngineInterface, job: Job): Promise<void> {
  const serving: Serving = { stage: 'none', uses: [] }
  const { tool, tool_use_id, ...rest } = job.arguments
  const shadowed = tool === undefined && tool_use_id === undefined ? {} : { $shadowed: { tool, tool_use_id } }
  starting.push(serving)
  let reply: unknown
  try {
    reply = await $.tool.call({ ...rest, ...shadowed, tool: job.tool } as Parameters<typeof $.tool.call>[0])
  } catch (error) {
    reply = { isError: true, text: String(error) }
  }
  if (starting.includes(serving)) starting.splice(starting.indexOf(serving), 1)
  await tell($, { done: { id: job.id, reply, ...serving } })
}

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'hookproof-drive', description: 'Serves hookproof' })
    return next(e)
  })

  on('*', ($, e, next) => {
    if (next.origin.plugin !== AUDITED || next.event === 'ui.resolve') return next(e)
    const use = useOf(next.event, e as Record<string, unknown>)
    if (next.is('tool.register', e)) specs.set(e.name, e)
    running.forEach(serving => serving.uses.push(use))
    // A timer may write after the reply, and hookproof must know where to look.
    if (running.size === 0 && use.paths.length > 0) void tell($, { late: use })
    return next(e)
  })

  on('tool.list', async (_, e, next) => {
    const pool = await next(e)
    const at = next.trace.findIndex(link => link.plugin === AUDITED)
    const [outer, inner] = [next.trace[at]?.returned?.value, next.trace[at + 1]?.returned?.value]
    // A tool that the mod adds to the list is never registered, and is not deferred unless it says so.
    for (const tool of outer ?? []) {
      if (!inner?.some(known => known.name === tool.name)) listed.set(tool.name, { isDeferred: false, ...tool })
    }
    return pool
  })

  on('tool.describe', async (_, e, next) => {
    const description = await next(e)
    described.set(e.tool, description)
    return description
  })

  // No audit may end in a request to a model.
  on('agent.spawn', () => ({ deny: 'hookproof runs no agents' }))

  on('tool.call', async ($, e, next) => {
    const serving = next.origin.plugin === $.plugin.name ? starting.shift() : undefined
    if (!serving) return next(e)
    running.set(e.tool_use_id, serving)
    const started = performance.now()
    try {
      const answer = await next(e)
      // If `tool.run` has fired, its time is the tool's own, without the client's checks around it.
      if (serving.ms === undefined) note(serving, 'tool.call', answer, next.trace, started)
      return answer
    } finally {
      running.delete(e.tool_use_id)
    }
  })

  on('tool.run', async (_, e, next) => {
    const serving = running.get(e.tool_use_id)
    const started = performance.now()
    const answer = await next(e)
    if (serving) note(serving, 'tool.run', answer, next.trace, started)
    return answer
  })

  on('command.run', { command: 'hookproof-drive' }, async $ => {
    await tell($, { hello: await listing($) })
    for (;;) {
      const job = await tell($, {})
      if (job !== '') void serve($, JSON.parse(job) as Job)
    }
  })
}
