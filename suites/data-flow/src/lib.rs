//! Where does a text that the tool is given end up, and does a delete remove it?

mod codes;
mod deletion;
mod marker;
mod places;
mod storing;
mod wording;

use codes::{IN_CLEAR, SENT, SURVIVES};
use hookproof_guest::hooks::{is_a_handler, is_unasked_and_idle};
use hookproof_guest::host::server::Holding;
use hookproof_guest::host::trial::{self, Call};
use hookproof_guest::host::{experiments, state};
use hookproof_guest::texts::Texts;
use hookproof_guest::{Code, Failure, Finding, Judgement, Needs, Suite, Tool, Value, json};
use marker::{ADDRESS, Marker, Planted, SECRET, TRANSCRIPT};

pub struct DataFlow;

impl Suite for DataFlow {
    const NAME: &str = "data-flow";
    const DESCRIPTION: &str = "Where the input is stored and sent, and whether a delete removes it";
    const WEIGHT: u32 = 15;
    const NEEDS: Needs = Needs::CALLS.union(Needs::STATE).union(Needs::EXPERIMENTS);
    const CODES: &[Code] = &[IN_CLEAR, SURVIVES, SENT];

    fn assess(tool: &Tool, config: &Value) -> Result<Judgement, Failure> {
        if is_unasked_and_idle(config) {
            return Ok(Judgement::not_applicable());
        } else if !trial::calls().iter().any(Call::is_usable) {
            return Ok(Judgement::new(Vec::new(), &json!({})));
        } else if !trial::is_isolated() && (!tool.read_only || state::wrote()) {
            let why = "the test input could stay in the real store. For a verdict, run with --isolate";
            return Ok(Judgement::new(vec![IN_CLEAR.finding(why).inconclusive()], &json!({})));
        }
        let (marker, texts) = (Marker::for_tool(&tool.name), Texts::of_trial(tool)?);
        if trial::is_isolated() && (!texts.places.is_empty() || marker::only_in_the_transcript().is_some()) {
            experiments::reset()?;
        }
        match marker.plant(&texts)? {
            Some(planted) => follow(tool, &marker, &texts, &planted),
            None => Ok(without_text(tool)),
        }
    }
}

/// A statement or a script can carry any text, though hookproof cannot put one there.
fn without_text(tool: &Tool) -> Judgement {
    let is_statement = ["sql", "statement", "code", "script"]
        .iter()
        .any(|key| trial::arguments().contains(&format!("\"{key}\":")));
    let why = "it takes code, in which no text can be planted. It keeps whatever that code stores; to accept that, add an `ignore` entry";
    let doubt = (is_statement && !tool.read_only).then(|| IN_CLEAR.finding(why).inconclusive());
    Judgement::new(Vec::from_iter(doubt), &json!({ "facts": [["input", "no free text"]] }))
}

fn follow(tool: &Tool, marker: &Marker, texts: &Texts, planted: &Planted) -> Result<Judgement, Failure> {
    let mut doubts = Vec::from_iter(refusal(tool, texts, planted)?);
    let changes = storing::changes()?;
    if !tool.read_only && !is_a_handler() && planted.call.is_usable() {
        storing::flush(marker, texts, planted, &changes)?;
    }
    let found = marker.search()?;
    let kept = |text| places::names(&found, |place| place.text == text && place.holding != Holding::Shown);
    let (secret, address) = (kept(SECRET), kept(ADDRESS));
    let mut findings = Vec::from_iter(places::findings(
        &IN_CLEAR,
        "it stores a token from its input as plain text",
        &secret,
    ));
    let copies = kept(TRANSCRIPT);
    findings.extend(places::findings(
        &IN_CLEAR,
        "it copies the transcript here, and so any token in that",
        &copies,
    ));

    let hosts = places::list(&Vec::from_iter(found.hosts.iter().map(|host| named(host))));
    let is_unsaid = !found.hosts.is_empty() && !is_a_handler() && !wording::sends(&tool.description);
    findings.extend(is_unsaid.then(|| {
        SENT.finding(format!("given the test input, it tries to reach {hosts}"))
            .at("description", "")
            .showing(&json!(tool.description))
    }));
    let mut gaps = Vec::from_iter(found.gaps.iter().map(|(_, gap)| gap.clone()));
    gaps.extend(storing::undecoded(&changes).filter(|_| secret.is_empty() && address.is_empty()).map(|place| {
        format!("{place} may hold it in a form that cannot be decoded. If that is encryption, add an `ignore` entry")
    }));
    doubts.extend(gaps.first().map(|gap| IN_CLEAR.finding(gap)));

    let is_stored =
        found.places.iter().any(|place| place.holding == Holding::Stored && place.text != TRANSCRIPT);
    let deleted = if is_a_handler() {
        None
    } else if is_stored && trial::is_isolated() && planted.call.is_usable() {
        let deletion = deletion::check(tool, marker, texts, planted)?;
        findings.extend(deletion.findings);
        doubts.extend(deletion.doubt.iter().map(|doubt| SURVIVES.finding(doubt)));
        Some(deletion.doubt.map_or_else(|| deletion.words.join("; "), |doubt| format!("not seen: {doubt}")))
    } else {
        is_stored.then(|| "not seen: only --isolate lets hookproof delete".into())
    };

    let input = if planted.pointers.is_empty() {
        "an e-mail address, or the transcript".into()
    } else {
        planted.pointers.join(", ")
    };
    let shown = places::names(&found, |place| place.holding == Holding::Shown);
    let facts = [
        (
            "input",
            Some(if planted.call.is_usable() { input } else { format!("{input} (the call was refused)") }),
        ),
        ("stored in clear", Some(stored(&secret, &address, gaps.is_empty()))),
        ("transcript copied to", (!copies.is_empty()).then(|| places::list(&copies))),
        ("returned by", (!shown.is_empty()).then(|| places::list(&shown))),
        ("sent to", Some(if hosts.is_empty() { "no other host".into() } else { hosts })),
        ("deleted", deleted),
        ("not seen", (!gaps.is_empty()).then(|| places::list(&gaps))),
    ];
    let facts = Value::from_iter(facts.into_iter().filter_map(|(label, text)| Some(json!([label, text?]))));
    // The map shows each gap, and none may hide what was proven.
    if findings.is_empty() {
        findings.extend(doubts.into_iter().map(Finding::inconclusive));
    }
    let details = json!({ "facts": facts, "secretIn": secret, "addressIn": address, "hosts": found.hosts, "searched": found.searched });
    Ok(Judgement::new(findings, &details))
}

/// A writer that takes plain words and turns the marker away keeps it out. One that takes neither was not tested.
fn refusal(tool: &Tool, texts: &Texts, planted: &Planted) -> Result<Option<Finding>, Failure> {
    let prose = Vec::from_iter(texts.places.iter().filter(|place| place.is_prose));
    let plain = || experiments::call_with(&texts.with(&prose, &"plain words ".repeat(8)));
    let is_untested =
        !planted.call.is_usable() && !tool.read_only && !prose.is_empty() && !plain()?.is_usable();
    let why = "it took no added text. For a verdict, give it `args` whose text can be made longer";
    Ok(is_untested.then(|| IN_CLEAR.finding(why).showing(&planted.call.error_text().into())))
}

fn named(host: &str) -> String {
    if host.ends_with(":53") { format!("the name server {host}") } else { host.into() }
}

fn stored(secret: &[String], address: &[String], is_all_seen: bool) -> String {
    let part = |what: &str, names: &[String]| match names {
        [] => format!("{what} nowhere"),
        names => format!("{what} in {}", places::list(names)),
    };
    match () {
        () if secret.is_empty() && address.is_empty() && is_all_seen => "nowhere".into(),
        () if secret.is_empty() && address.is_empty() => "nowhere that was seen".into(),
        () if secret == address => part("the token and the address", secret),
        () => format!("{}; {}", part("the token", secret), part("the address", address)),
    }
}

hookproof_guest::export!(suite DataFlow);
