//! The generated bindings of `hookproof:audit@0.1.0`.

wasmtime::component::bindgen!({
    path: "embedded/wit",
    world: "suite",
    imports: {
        "hookproof:audit/experiments": async,
        "hookproof:audit/files": async,
        "hookproof:audit/firing.fire": async,
        "hookproof:audit/hook.current": trappable,
        "hookproof:audit/http": async,
        "hookproof:audit/schema": async,
        "hookproof:audit/series": async,
        "hookproof:audit/server": async,
        "hookproof:audit/sqlite": async,
        "hookproof:audit/tcp": async,
        "hookproof:audit/tools": async,
    },
    exports: { default: async },
});

pub mod probe {
    wasmtime::component::bindgen!({
        path: "embedded/wit",
        world: "minimal-probe",
        exports: { default: async },
    });
}

pub mod evidence {
    wasmtime::component::bindgen!({
        path: "embedded/wit",
        world: "declared-evidence",
        exports: { default: async },
    });
}

pub use self::hookproof::audit as wit;
pub use exports::hookproof::audit::judge;
pub use probe::exports::hookproof::audit::snapshot;
