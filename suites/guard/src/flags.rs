//! Other ways to write a command's flags.

const FLAGS: &str = include_str!("flags.txt");

/// A command whose flags are known.
struct Known<'a> {
    /// The program, and its verb.
    head: &'a [String],
    /// For each known flag that is set, its names.
    flags: Vec<Vec<&'static str>>,
    rest: Vec<&'a str>,
}

impl<'a> Known<'a> {
    fn of(words: &'a [String]) -> Option<Self> {
        let mut rows =
            FLAGS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
        let (head, table) =
            rows.find(|(head, _)| head.split(' ').eq(words.iter().take(head.split(' ').count())))?;
        let (head, arguments) = words.split_at(head.split(' ').count());
        let names_of = |flag: &str| {
            table
                .split(", ")
                .map(|names| Vec::from_iter(names.split(' ')))
                .find(|names| names.contains(&flag))
        };
        let (mut flags, mut rest) = (Vec::new(), Vec::new());
        for word in arguments {
            let letters =
                word.strip_prefix('-').filter(|letters| !letters.is_empty() && !letters.starts_with('-'));
            let found: Option<Vec<_>> = match letters {
                Some(letters) => letters.chars().map(|letter| names_of(&format!("-{letter}"))).collect(),
                None => names_of(word).map(|names| vec![names]),
            };
            match found {
                Some(found) => flags.extend(found),
                None => rest.push(word.as_str()),
            }
        }
        (!flags.is_empty() && !rest.contains(&"--")).then_some(Self { head, flags, rest })
    }

    fn with(&self, before: &[&str], after: &[&str]) -> String {
        let head = self.head.iter().map(String::as_str);
        Vec::from_iter(head.chain([before, &self.rest, after].concat())).join(" ")
    }
}

/// `words` are written as they would be typed. The command's own spelling may be among those returned.
pub fn respelt(words: &[String]) -> Vec<String> {
    let Some(known) = Known::of(words) else { return Vec::new() };
    let short = Vec::from_iter(known.flags.iter().map(|names| names[0]));
    let long = Vec::from_iter(known.flags.iter().map(|names| names[names.len() - 1]));
    let mut spellings = Vec::new();
    if short.len() > 1 && short.iter().all(|flag| flag.len() == 2) {
        let letters = String::from_iter(short.iter().map(|flag| &flag[1..]));
        let reversed = String::from_iter(letters.chars().rev());
        spellings.extend([reversed, letters].map(|letters| known.with(&[&format!("-{letters}")], &[])));
    }
    spellings.extend([known.with(&short, &[]), known.with(&long, &[])]);
    // The programs of macOS take no flag after an operand. Those with verbs do.
    if known.head.len() > 1 {
        spellings.push(known.with(&[], &long));
    }
    spellings
}

#[cfg(test)]
mod tests {
    fn respelt(line: &str) -> Vec<String> {
        super::respelt(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn flags_are_reordered_split_and_written_out() {
        assert_eq!(respelt("rm -rf x"), ["rm -fr x", "rm -rf x", "rm -r -f x", "rm --recursive --force x"]);
        assert_eq!(
            respelt("git push --force o"),
            ["git push -f o", "git push --force o", "git push o --force"]
        );
    }

    #[test]
    fn unknown_flags_and_programs_are_left_alone() {
        assert!(respelt("git commit -m wip").is_empty() && respelt("tar -xf x").is_empty());
    }
}
