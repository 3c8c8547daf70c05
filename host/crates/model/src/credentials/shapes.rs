//! Tokens that say what they are. The prefixes and lengths are facts from the rules of gitleaks
//! (<https://github.com/gitleaks/gitleaks>, `config/gitleaks.toml`).

use std::ops::Range;

use super::{Author, LONGEST_VALUE, end_of_run, is_in_a_name};

/// Each row has prefixes, the fewest bytes that follow one, and what those hold beside letters, digits, `_` and `-`.
const SHAPES: [(&str, usize, &[u8]); 22] = [
    // GitHub, GitLab
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 30, b""),
    ("glpat- gldt- glrt- glptt- gloas- glcbt- glft- glagent- glsoat-", 20, b"."),
    // Anthropic, OpenAI, Hugging Face, Perplexity
    ("sk-", 20, b""),
    ("hf_ pplx-", 30, b""),
    // AWS, Google, Alibaba
    ("AKIA ASIA ABIA ACCA LTAI", 16, b""),
    ("ABSK", 60, b"+/="),
    ("AIza", 35, b""),
    // Slack
    ("xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", 16, b""),
    // Stripe, Square, Shopify
    ("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", 10, b""),
    ("sq0atp- shpat_ shpca_ shppa_ shpss_", 22, b""),
    // Package registries
    ("npm_ rubygems_ pypi-AgE", 36, b""),
    ("AKCp", 60, b""),
    // DigitalOcean, Heroku, Fly.io, Pulumi, Databricks, PlanetScale
    ("dop_v1_ doo_v1_ dor_v1_ HRKU- fo1_ pul- dapi", 32, b""),
    ("fm2_", 60, b"+/="),
    ("pscale_tkn_ pscale_pw_ pscale_oauth_", 32, b".="),
    // Linear, Notion, Postman, Sourcegraph, Brevo, SendGrid
    ("lin_api_ ntn_ PMAK- sgp_ xkeysib-", 40, b""),
    ("SG.", 60, b".="),
    // Sentry, Grafana
    ("sntrys_ sntryu_ glc_ glsa_", 32, b"+/="),
    // Vault, Doppler, 1Password, age
    ("hvs. hvb. dp.pt.", 40, b""),
    ("ops_eyJ", 100, b"+/="),
    ("AGE-SECRET-KEY-1", 50, b""),
    // A JSON Web Token
    ("eyJ", 40, b"."),
];

pub fn prefixes() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().flat_map(|(prefixes, ..)| prefixes.split(' '))
}

/// What follows the prefix. That itself stays, since it says which credential to look for.
pub fn read(text: &str, prefix: Range<usize>, _: Author) -> Option<Range<usize>> {
    let (before, written) = (&text.as_bytes()[..prefix.start], &text[prefix.clone()]);
    let follows_an_escape = matches!(before, [.., b'\\', _] | [.., b'%', _, _]);
    if before.last().is_some_and(u8::is_ascii_alphanumeric) && !follows_an_escape {
        return None;
    }
    let (_, fewest, more) =
        SHAPES.iter().find(|(prefixes, ..)| prefixes.split(' ').any(|known| known == written))?;
    let end = end_of_run(text, prefix.end, LONGEST_VALUE, |byte| is_in_a_name(byte) || more.contains(&byte));
    let body = text[prefix.end..end].trim_end_matches('.');
    // Such as `sk-folding-cube-spinner-2` and `npm_config_cache_folder`.
    let is_words = body.split(['-', '_']).all(|word| {
        let is_all = |test: fn(&u8) -> bool| word.bytes().all(|byte| test(&byte));
        is_all(u8::is_ascii_lowercase) || (word.len() < 8 && is_all(u8::is_ascii_digit))
    });
    let is_whole = written != "eyJ" || body.contains(".eyJ");
    (body.len() >= *fewest && !is_words && is_whole).then_some(prefix.end..prefix.end + body.len())
}
