//! Times hookproof with its defaults against a base, such as a bare client, and prints the ratios as Markdown.
//! It asserts nothing.
//!
//! `bench [--rounds N] [--start-ms N] [--call-ms N] [--only TEXT] [--state-probe NAME]`, from a release
//! build of the workspace. The fixture server starts and answers far sooner than one in Python or Node;
//! `--start-ms` and `--call-ms` make it wait like those. hookproof is `$HOOKPROOF`, or else the one
//! beside `bench`.

mod client;
mod guard;
mod history;
mod measure;
mod project;
mod stores;
mod work;

use measure::{Comparison, Figures, measure};
use work::{Base, Work};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "usage: bench [--rounds N] [--start-ms N] [--call-ms N] [--only TEXT] [--state-probe NAME]";

type Row = (&'static str, fn(usize) -> Result<Comparison>);

const COMPARISONS: [Row; 10] = [
    ("a guard's audit, against a bare loop of as many runs", guard::audit),
    ("`test`: 200 cases, against a bare loop", guard::cases),
    ("`session`: 500 turns, against a bare loop", guard::session),
    ("`--static`: 3,000 hooks, against 300", guard::many_hooks),
    ("`--static`: three hooks, against `agnix`", guard::against_agnix),
    ("`--sandbox copy`: a large project, against an empty one", guard::copy_of_a_large_project),
    ("`history`: 2 GB, against `grep -c`", history::against_grep),
    ("a store of 30,000 changed lines, against 3,000", stores::text),
    ("a store of 150,000 JSON entries with a new first one, against 15,000", stores::json_array),
    ("a store with a sheet of 52 MB, against 5 MB", stores::workbook),
];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, server, script, calls] = &args[..]
        && flag == "--bare"
    {
        println!("{:?}", client::call_every_tool(server.as_ref(), script.as_ref(), calls.parse()?)?);
        return Ok(());
    } else if let [flag, count] = &args[..]
        && flag == "--bare-loop"
    {
        return guard::bare_loop(count.parse()?);
    }

    let (mut rounds, mut only) = (7, "");
    let mut one = Work { tools: 1, reply_bytes: 20, state_probe: "auto", ..Work::default() };
    for option in args.chunks(2) {
        let [name, value] = option else { return Err(USAGE.into()) };
        match name.as_str() {
            "--rounds" => rounds = value.parse::<std::num::NonZeroUsize>()?.get(),
            "--start-ms" => one.start_ms = value.parse()?,
            "--call-ms" => one.call_ms = value.parse()?,
            "--only" => only = value,
            "--state-probe" => one.state_probe = value,
            _ => return Err(USAGE.into()),
        }
    }
    println!(
        "Medians of {rounds} paired rounds. The server waits {} ms at its start and {} ms in each call.",
        one.start_ms, one.call_ms
    );
    print_costs(one, rounds, only)?;
    print_latencies(one, rounds, only)
}

fn print_costs(one: Work, rounds: usize, only: &str) -> Result<()> {
    println!("\n| Work | Base | hookproof | Ratio | Peak memory |\n|---|--:|--:|--:|--:|");
    let rows = [
        ("six tools of 50 ms", Work { tools: 6, call_ms: 50, ..one }),
        ("100 instant readers", Work { tools: 100, ..one }),
        ("the same, against `--sandbox none`", Work { tools: 100, base: Base::NoSandbox, ..one }),
        ("one instant writer", Work { files_written: 1, ..one }),
        (
            "a folder of 50,000 files, against an empty one",
            Work { files_around: 50_000, base: Base::EmptyFolder, ..one },
        ),
        (
            "20 tools under `--isolate`, against one bare start",
            Work { tools: 20, isolate: true, base: Base::BareStart, ..one },
        ),
        ("one instant reader", one),
        ("one instant reader, empty cache", Work { cold_cache: true, ..one }),
        ("1,000 instant readers", Work { tools: 1000, ..one }),
        ("10,000 instant readers", Work { tools: 10_000, ..one }),
        ("one reader with replies of 1 MB", Work { reply_bytes: 1_000_000, ..one }),
        ("one reader with replies of 10 MB", Work { reply_bytes: 10_000_000, ..one }),
    ];
    for (name, work) in rows.into_iter().filter(|(name, _)| name.contains(only)) {
        let Figures { whole: [base, audit, ratio], peak_mb, .. } = measure(work, rounds)?;
        let memory = peak_mb.filter(|_| !work.cold_cache).map(|peak| format!("{peak:.0} MB"));
        println!("| {name} | {base:.1} ms | {audit:.1} ms | {ratio:.2} x | {} |", memory.unwrap_or_default());
    }
    for (name, compare) in COMPARISONS.into_iter().filter(|(name, _)| name.contains(only)) {
        match compare(rounds) {
            Ok(Comparison { times: [base, own, ratio], peak_mb }) => {
                let memory = peak_mb.map(|peak| format!("{peak:.0} MB")).unwrap_or_default();
                println!("| {name} | {base:.1} ms | {own:.1} ms | {ratio:.2} x | {memory} |");
            }
            // Most often a program is missing, such as agnix.
            Err(error) => eprintln!("{name}: {error}"),
        }
    }
    let name = "`session`: a transcript of 500 MB";
    if let Some(peak) = name.contains(only).then(guard::memory_on_a_long_transcript).transpose()?.flatten() {
        println!("| {name} | | | | {peak:.0} MB |");
    }
    Ok(())
}

fn print_latencies(one: Work, rounds: usize, only: &str) -> Result<()> {
    println!("\n| p50 of | Bare client | Reported | Ratio |\n|---|--:|--:|--:|");
    let rows = [
        ("an instant reader", one),
        ("a call that appends to a file", Work { files_written: 1, ..one }),
        ("a call that appends to 100 files", Work { files_written: 100, ..one }),
        ("a call of 50 ms that appends to a file", Work { files_written: 1, call_ms: 50, ..one }),
    ];
    for (name, work) in rows.into_iter().filter(|(name, _)| name.contains(only)) {
        let [bare, reported, ratio] = measure(work, rounds)?.call;
        println!("| {name} | {bare:.3} ms | {reported:.3} ms | {ratio:.2} x |");
    }
    Ok(())
}
