//! Times hookproof against a bare client, and prints the ratios as Markdown. It asserts nothing.
//!
//! `bench [--rounds N] [--start-ms N] [--call-ms N]`, from a release build of the workspace.
//! The fixture server starts and answers far sooner than one in Python or Node; `--start-ms` and
//! `--call-ms` make it wait like those. hookproof is `$HOOKPROOF`, or else the one beside `bench`.

mod client;
mod measure;

use measure::{Figures, Work, measure};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, server, script] = &args[..]
        && flag == "--floor"
    {
        println!("{:?}", client::call_every_tool(server.as_ref(), script.as_ref())?);
        return Ok(());
    }

    let mut rounds = 7;
    let mut one = Work { tools: 1, reply_bytes: 20, start_ms: 0, call_ms: 0, cold_cache: false };
    for option in args.chunks(2) {
        match option {
            [name, value] if name == "--rounds" => rounds = value.parse::<std::num::NonZeroUsize>()?.get(),
            [name, value] if name == "--start-ms" => one.start_ms = value.parse()?,
            [name, value] if name == "--call-ms" => one.call_ms = value.parse()?,
            _ => return Err("usage: bench [--rounds N] [--start-ms N] [--call-ms N]".into()),
        }
    }
    print_tables(one, rounds)
}

fn print_tables(one: Work, rounds: usize) -> Result<()> {
    println!(
        "Medians of {rounds} paired rounds. The server waits {} ms at its start and {} ms in each call.\n",
        one.start_ms, one.call_ms
    );
    println!("| Work | Bare client | hookproof | Ratio | Peak memory, warm |\n|---|--:|--:|--:|--:|");
    let row = |name: &str, work: Work| -> Result<Figures> {
        let figures = measure(work, rounds)?;
        let Figures { floor_ms, audit_ms, ratio, .. } = figures;
        let memory = figures.peak_mb.filter(|_| !work.cold_cache).map(|peak| format!("{peak:.0} MB"));
        println!(
            "| {name} | {floor_ms:.1} ms | {audit_ms:.1} ms | {ratio:.2} x | {} |",
            memory.unwrap_or_default()
        );
        Ok(figures)
    };
    row("six tools of 50 ms", Work { tools: 6, call_ms: 50, ..one })?;
    let warm = row("one instant tool, warm cache", one)?;
    row("one instant tool, empty cache", Work { cold_cache: true, ..one })?;
    let thousand = row("1,000 instant tools", Work { tools: 1000, ..one })?;
    let ten_thousand = row("10,000 instant tools", Work { tools: 10_000, ..one })?;
    let small = row("one tool with replies of 1 MB", Work { reply_bytes: 1_000_000, ..one })?;
    let large = row("one tool with replies of 10 MB", Work { reply_bytes: 10_000_000, ..one })?;
    let Figures { floor_call_ms, reported_call_ms, call_ratio, .. } = warm;
    println!(
        "| reported p50 of an instant tool | {floor_call_ms:.3} ms | {reported_call_ms:.3} ms | {call_ratio:.2} x | |"
    );

    println!("\n| Ten times the work | Time | Peak memory |\n|---|--:|--:|");
    for (name, less, more) in [("tools", thousand, ten_thousand), ("bytes in a reply", small, large)] {
        let memory = more.peak_mb.zip(less.peak_mb).map(|(more, less)| format!("{:.1} x", more / less));
        println!("| {name} | {:.1} x | {} |", more.audit_ms / less.audit_ms, memory.unwrap_or_default());
    }
    Ok(())
}
