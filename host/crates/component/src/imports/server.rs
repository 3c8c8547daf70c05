//! `server`: its other tools, and a search of what it wrote.

use hookproof_model::{Answer, Experiment, Found, FoundPlace, Holding, OtherTool, Tried};

use super::parse;
use crate::bindings::wit::server;
use crate::bindings::wit::types::HostError;
use crate::guest::Guest;

impl server::Host for Guest {
    async fn other_tools(&mut self) -> Result<Vec<server::OtherTool>, HostError> {
        let pick = |answer| if let Answer::Tools(tools) = answer { Some(tools) } else { None };
        let described = |OtherTool { name, creates, listing }| server::OtherTool {
            name,
            creates,
            listing: listing.to_string(),
        };
        Ok(self.answer(Experiment::OtherTools, 1, pick).await?.into_iter().map(described).collect())
    }

    async fn try_tool(&mut self, name: String, known: String) -> Result<server::Tried, HostError> {
        let pick = |answer| if let Answer::Tried(tried) = answer { Some(tried) } else { None };
        let Tried { arguments, reply, error } =
            self.answer(Experiment::TryTool(name, parse("`known`", &known)?), 1, pick).await?;
        Ok(server::Tried { arguments: arguments.to_string(), reply: reply.to_string(), error })
    }

    async fn search(&mut self, texts: Vec<String>) -> Result<server::Found, HostError> {
        if texts.len() > 16 || texts.iter().any(|text| !(8..=256).contains(&text.len())) {
            return Err(HostError::OverLimit("a search takes up to 16 texts of 8 to 256 bytes".into()));
        }
        let pick = |answer| if let Answer::Found(found) = answer { Some(found) } else { None };
        let Found { places, hosts, searched, gaps } = self.answer(Experiment::Search(texts), 1, pick).await?;
        let place = |FoundPlace { name, text, holding }| server::Place {
            name,
            text,
            holding: match holding {
                Holding::Stored => server::Holding::Stored,
                Holding::Leftover => server::Holding::Leftover,
                Holding::Temporary => server::Holding::Temporary,
                Holding::Shown => server::Holding::Shown,
            },
        };
        let gaps = gaps.iter().map(|gap| (gap.place.clone(), gap.to_string())).collect();
        Ok(server::Found { places: places.into_iter().map(place).collect(), hosts, searched, gaps })
    }
}
