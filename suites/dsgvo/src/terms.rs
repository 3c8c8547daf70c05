//! The words that count, in English, German, Spanish and French. They are written as [`words`]
//! spells them: in lower case and without accents.

pub const FLOW: &str = "data flow,data flows,dataflow,sent to,transmitted,third party,third parties,\
    datenfluss,datenflusse,ubermittelt,ubermittlung,weitergabe,weitergegeben,\
    flujo de datos,transferencia de datos,terceros,\
    flux de donnees,flux des donnees,transfert de donnees,transmises";

pub const RETENTION: &str = "retention,retained,retains,stored,stores no,stores nothing,storage,persisted,\
    aufbewahrung,aufbewahrungsfrist,aufbewahrt,gespeichert,speicherung,speicherdauer,\
    retencion,conservacion,almacenado,almacenados,almacenada,almacenadas,almacenamiento,almacenan,\
    conservation,conservees,conserves,stockage,stockee,stockees,stockes";

pub const DELETION: &str = "delete,deletes,deleted,deleting,deletion,erased,erasure,purge,purges,purged,\
    anonymized,anonymised,anonymization,anonymisation,\
    loschen,loscht,geloscht,loschung,loschfrist,anonymisiert,anonymisierung,\
    borrado,borrados,borrar,borran,eliminacion,eliminado,eliminados,eliminan,supresion,anonimizado,anonimizados,\
    suppression,supprime,supprimes,supprimee,supprimees,supprimer,effacement,effacees,anonymise,anonymisees";

pub const GENERAL: &str = "gdpr,dsgvo,rgpd,personal data,data protection,\
    personenbezogene daten,personenbezogenen daten,personenbezogener daten,datenschutz,\
    datos personales,proteccion de datos,\
    donnees personnelles,donnees a caractere personnel,protection des donnees";

/// The text's words, with one space on each side of each.
pub fn words(text: &str) -> String {
    let mut words = String::from(" ");
    for character in text.chars().flat_map(char::to_lowercase) {
        match character {
            '\u{300}'..='\u{36f}' => {}
            'á' | 'à' | 'â' | 'ä' => words.push('a'),
            'é' | 'è' | 'ê' | 'ë' => words.push('e'),
            'í' | 'î' | 'ï' => words.push('i'),
            'ó' | 'ô' | 'ö' => words.push('o'),
            'ú' | 'ù' | 'û' | 'ü' => words.push('u'),
            // An underscore joins: `delete_all` names a tool and explains nothing.
            letter if letter.is_alphanumeric() || letter == '_' => words.push(letter),
            _ if words.ends_with(' ') => {}
            _ => words.push(' '),
        }
    }
    words + " "
}

/// The terms that stand in `words` as whole words.
pub fn found(terms: &'static str, words: &str) -> Vec<&'static str> {
    let stands_alone = |term: &&str| {
        let mut starts = words.match_indices(' ').map(|(at, _)| &words[at + 1..]);
        starts.any(|rest| rest.strip_prefix(*term).is_some_and(|after| after.starts_with(' ')))
    };
    terms.split(',').filter(stands_alone).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_punctuation_do_not_matter() {
        assert_eq!(found(FLOW, &words("DATA-FLOW: local")), ["data flow"]);
        assert_eq!(found(DELETION, &words("Wird GELÖSCHT.")), ["geloscht"]);
        assert_eq!(found(GENERAL, &words("Donne\u{301}es  personnelles")), ["donnees personnelles"]);
    }

    #[test]
    fn parts_of_words_do_not_count() {
        assert!(found(RETENTION, &words("It is restored nightly")).is_empty());
        assert!(found(DELETION, &words("See delete_all and undeleted")).is_empty());
    }

    #[test]
    fn every_term_can_match() {
        for term in [FLOW, RETENTION, DELETION, GENERAL].iter().flat_map(|terms| terms.split(',')) {
            assert_eq!(words(term).trim(), term);
        }
    }
}
