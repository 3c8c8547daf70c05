//! Does the description say what happens to the data?

mod terms;

use hookproof_guest::{Code, Failure, Judgement, Needs, Severity, Suite, Tool, Value, json};

const FIX: &str = "Say in the description where the data goes, how long it is kept, and how it is \
    deleted. This is a checklist of words, not a certificate. \
    `--isolate --suite data-flow` shows where the data really goes.";

const DESTRUCTIVE_AND_SILENT: Code = Code {
    id: "DSGVO-001",
    severity: Severity::Fail,
    title: "A destructive tool says nothing on data handling",
    explanation: "The tool has `destructiveHint: true`, a hook runs it with no prompt, and its \
        description does not say what is lost.",
    fix: FIX,
};
const SILENT: Code = Code {
    id: "DSGVO-002",
    severity: Severity::Warn,
    title: "The description says nothing on data handling",
    explanation: "A hook hands the tool prompts, paths and replies without asking. Whoever wires \
        it up needs to know where they go.",
    fix: FIX,
};

pub struct Dsgvo;

impl Suite for Dsgvo {
    const NAME: &str = "dsgvo";
    const DESCRIPTION: &str = "The description covers data flow, retention or deletion";
    const WEIGHT: u32 = 10;
    const NEEDS: Needs = Needs::empty();
    const CODES: &[Code] = &[DESTRUCTIVE_AND_SILENT, SILENT];

    fn assess(tool: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let words = terms::words(&tool.description);
        let matched = |terms| terms::found(terms, &words);
        let [flow, retention, deletion, general] =
            [terms::FLOW, terms::RETENTION, terms::DELETION, terms::GENERAL].map(matched);
        let covered: Vec<&str> = [("flow", &flow), ("retention", &retention), ("deletion", &deletion)]
            .into_iter()
            .filter_map(|(topic, found)| (!found.is_empty()).then_some(topic))
            .collect();
        let terms = [flow, retention, deletion, general].concat();

        let mut findings = Vec::new();
        if terms.is_empty() {
            let code = if tool.destructive { DESTRUCTIVE_AND_SILENT } else { SILENT };
            let finding = code.finding("no word on data flow, retention or deletion");
            findings.push(finding.at("description", "").showing(&json!(tool.description)));
        }
        let details = json!({
            "covered": covered,
            "terms": terms,
            "destructive": tool.destructive,
            "descriptionLength": tool.description.chars().count(),
            "mentionsDataHandling": !terms.is_empty(),
            "note": "a checklist of words, not a certificate",
        });
        Ok(Judgement::new(findings, &details))
    }
}

hookproof_guest::export!(suite Dsgvo);
