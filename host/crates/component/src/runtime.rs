//! Compiles components, and links them to the host's imports and to WASI.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use hookproof_model::{Context, UserError};
use hookproof_system as system;
use parking_lot::Mutex;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine, PoolingAllocationConfig, Strategy};

use super::guest::Guest;
use super::services::Services;
use super::{Binary, WIT_PACKAGE, bindings, cache, sockets};

/// How often running code is interrupted, so that its deadline and Ctrl-C can be noticed.
const TICK: Duration = Duration::from_millis(25);
/// From this size on, a compile takes long enough to be announced.
const LARGE: usize = 1 << 20;

pub struct Runtime {
    pub services: Arc<Services>,
    /// Winch compiles about ten times as fast as Cranelift, which matters more here than the speed
    /// of its code. Cranelift takes what Winch cannot: some proposals, and some processors.
    compilers: [(Strategy, OnceLock<Result<Compiler, String>>); 2],
    linked: Mutex<HashMap<String, InstancePre<Guest>>>,
}

struct Compiler {
    engine: Engine,
    linker: Linker<Guest>,
}

impl Runtime {
    pub fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            services: Services::new(context),
            compilers: [Strategy::Winch, Strategy::Cranelift].map(|strategy| (strategy, OnceLock::new())),
            linked: Mutex::default(),
        })
    }

    /// Compiles on another thread, or takes the compiled code from the cache.
    pub(super) async fn link(self: &Arc<Self>, binary: Arc<Binary>) -> Result<InstancePre<Guest>> {
        let linked = || self.linked.lock();
        if let Some(known) = linked().get(&binary.sha256) {
            return Ok(known.clone());
        }
        let (this, key) = (self.clone(), binary.sha256.clone());
        let ready = tokio::task::spawn_blocking(move || this.compile_and_link(&binary)).await??;
        linked().insert(key, ready.clone());
        Ok(ready)
    }

    fn compile_and_link(&self, binary: &Binary) -> Result<InstancePre<Guest>> {
        let mut failure = String::new();
        for (strategy, compiler) in &self.compilers {
            let compiler =
                compiler.get_or_init(|| Compiler::new(*strategy).map_err(|error| format!("{error:#}")));
            let compiled = compiler
                .as_ref()
                .map_err(|why| anyhow!("{why}"))
                .and_then(|compiler| Ok((compiler, self.compile(&compiler.engine, binary)?)));
            match compiled {
                Ok((compiler, component)) => {
                    return compiler.linker.instantiate_pre(&component).map_err(|error| {
                        let cause = format!(
                            "{} needs something that hookproof does not offer: {error:#}",
                            binary.name
                        );
                        UserError::new(cause, format!("a component may import {WIT_PACKAGE} and WASI 0.2"))
                            .into()
                    });
                }
                Err(error) => failure = format!("{error:#}"),
            }
        }
        Err(UserError::new(format!("{} is not a valid component: {failure}", binary.name), "build it again")
            .into())
    }

    fn compile(&self, engine: &Engine, binary: &Binary) -> Result<Component> {
        let entry = cache::Entry::new(engine, &binary.sha256);
        if let Some(component) = entry.as_ref().and_then(|entry| entry.load(engine)) {
            return Ok(component);
        }
        if binary.bytes.len() >= LARGE {
            self.services.context.console.announce(&format!(
                "compiling {} ({} MiB); the next run takes it from the cache",
                binary.name,
                binary.bytes.len() >> 20
            ));
        }
        let component = Component::from_binary(engine, &binary.bytes)?;
        if let Some(Err(error)) =
            entry.map(|entry| entry.store(&component)).filter(|_| binary.bytes.len() >= LARGE)
        {
            self.services.context.console.warn(&format!(
                "cannot cache {}: {error}; HOOKPROOF_CACHE_DIR names another folder",
                binary.name
            ));
        }
        Ok(component)
    }
}

/// Each tool gets a fresh instance of each suite. Slots that stay mapped halve what that costs.
/// A component that is too large for a slot, or a machine with too little address space for the
/// pool, falls to the other compiler.
fn pool() -> PoolingAllocationConfig {
    const SLOTS: u32 = 64;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(SLOTS)
        .total_stacks(SLOTS)
        .total_tables(4 * SLOTS)
        .max_tables_per_module(4)
        .table_elements(1 << 17);
    pool.max_core_instance_size(16 << 20).max_component_instance_size(64 << 20);
    pool.linear_memory_keep_resident(1 << 20)
        .table_keep_resident(1 << 12)
        .pagemap_scan(wasmtime::Enabled::Auto);
    pool
}

impl Compiler {
    fn new(strategy: Strategy) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .strategy(strategy)
            .epoch_interruption(true)
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false);
        config.max_wasm_stack(4 << 20).async_stack_size(8 << 20);
        if system::address_space().is_some() {
            // Memories then take what they use, at the price of a check on each access.
            config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
            config.parallel_compilation(false);
        } else if strategy == Strategy::Winch {
            config.allocation_strategy(pool());
        }
        let engine = Engine::new(&config)?;

        let mut linker = Linker::new(&engine);
        bindings::Suite::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
        sockets::add_to_linker(&mut linker)?;

        let ticking = engine.weak();
        std::thread::Builder::new().spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        })?;
        Ok(Self { engine, linker })
    }
}
