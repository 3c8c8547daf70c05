//! The generated bindings, and the glue from them to [`Suite`] and [`Probe`].

use std::marker::PhantomData;

use crate::{Entry, Failure, HookSuite, Judgement, Probe, Suite, Tool, Value};
use probe::exports::hookproof::audit::snapshot;
use suite::exports::hookproof::audit::judge;

pub mod suite {
    wit_bindgen::generate!({
        path: "..",
        world: "suite",
        pub_export_macro: true,
        export_macro_name: "export_suite",
    });
}

pub mod probe {
    wit_bindgen::generate!({
        path: "..",
        world: "minimal-probe",
        pub_export_macro: true,
        export_macro_name: "export_probe",
    });
}

pub mod evidence {
    wit_bindgen::generate!({
        path: "..",
        world: "declared-evidence",
        pub_export_macro: true,
        export_macro_name: "export_evidence",
    });
}

pub struct Export<T>(PhantomData<T>);

impl<T: Suite> judge::Guest for Export<T> {
    fn describe() -> judge::Manifest {
        judge::Manifest {
            name: T::NAME.into(),
            description: T::DESCRIPTION.into(),
            weight: T::WEIGHT,
            needs: T::NEEDS,
            codes: T::CODES.iter().map(Into::into).collect(),
        }
    }

    fn assess(tool: Tool, config: String) -> Result<Judgement, judge::Failure> {
        run(&config, |config| T::assess(&tool, config)).map_err(|failure| match failure {
            Failure::BadConfig(text) => judge::Failure::BadConfig(text),
            Failure::Denied(text) => judge::Failure::Denied(text),
            Failure::Other(text) => judge::Failure::Other(text),
        })
    }
}

impl<T: HookSuite> evidence::exports::hookproof::audit::hook_needs::Guest for Export<T> {
    fn evidence() -> Vec<String> {
        T::EVIDENCE.iter().map(|&kind| kind.into()).collect()
    }
}

impl<T: Probe> snapshot::Guest for Export<T> {
    fn take(config: String) -> Result<Vec<Entry>, snapshot::Failure> {
        run(&config, T::take).map_err(|failure| match failure {
            Failure::BadConfig(text) => snapshot::Failure::BadConfig(text),
            Failure::Denied(text) => snapshot::Failure::Denied(text),
            Failure::Other(text) => snapshot::Failure::Other(text),
        })
    }
}

fn run<R>(config: &str, body: impl FnOnce(&Value) -> Result<R, Failure>) -> Result<R, Failure> {
    // Without this, a panic reaches the user as a bare `unreachable`.
    std::panic::set_hook(Box::new(|panic| crate::host::log::last_words(&panic.to_string())));
    body(&serde_json::from_str(config)?)
}
