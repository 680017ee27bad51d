//! Chooses among the places that share a name.

use serde::Deserialize;

/// How many places a message lists.
const LISTED: usize = 5;

/// Short forms that the geocoder's results do not have, as `short=name`. It has countries by their ISO codes.
const SHORT_FORMS: &str = "usa=us,united states of america=us,uk=gb,great britain=gb,britain=gb,uae=ae,\
    al=alabama,ak=alaska,az=arizona,ar=arkansas,ca=california,co=colorado,ct=connecticut,de=delaware,\
    dc=district of columbia,dc=washington dc,fl=florida,ga=georgia,hi=hawaii,id=idaho,il=illinois,in=indiana,ia=iowa,\
    ks=kansas,ky=kentucky,la=louisiana,me=maine,md=maryland,ma=massachusetts,mi=michigan,mn=minnesota,ms=mississippi,\
    mo=missouri,mt=montana,ne=nebraska,nv=nevada,nh=new hampshire,nj=new jersey,nm=new mexico,ny=new york,\
    nc=north carolina,nd=north dakota,oh=ohio,ok=oklahoma,or=oregon,pa=pennsylvania,ri=rhode island,sc=south carolina,\
    sd=south dakota,tn=tennessee,tx=texas,ut=utah,vt=vermont,va=virginia,wa=washington,wv=west virginia,wi=wisconsin,\
    wy=wyoming,ab=alberta,bc=british columbia,mb=manitoba,nb=new brunswick,nl=newfoundland and labrador,ns=nova scotia,\
    on=ontario,pe=prince edward island,qc=quebec,sk=saskatchewan,nsw=new south wales,vic=victoria,qld=queensland,\
    wa=western australia,sa=south australia,tas=tasmania";

#[derive(Deserialize)]
pub(super) struct Places {
    /// The likeliest comes first. It is left out when nothing matches.
    #[serde(default)]
    results: Vec<Place>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Place {
    name: String,
    pub(super) latitude: f64,
    pub(super) longitude: f64,
    admin1: Option<String>,
    admin2: Option<String>,
    country: Option<String>,
    country_code: Option<String>,
}

impl Places {
    /// The likeliest place that is in all of `regions`, which have commas between. The error is for the model.
    pub(super) fn choose(&self, name: &str, regions: &str) -> Result<Place, String> {
        if self.results.is_empty() {
            return Err(format!(
                "No place is called \"{name}\". Check the spelling, or try a larger town nearby."
            ));
        }
        let wanted: Vec<String> = regions
            .split(',')
            .map(plain)
            .filter(|region| !region.is_empty())
            .collect();
        let fits = |place: &&Place| wanted.iter().all(|region| place.is_in(region));
        let fitting: Vec<&Place> = self.results.iter().filter(fits).collect();
        let regions = regions.trim();
        let Some(first) = fitting.first() else {
            return Err(format!(
                "No \"{name}\" was found in \"{regions}\". Ask which is meant: {}.",
                titles(&self.results)
            ));
        };
        // `CA` is both California and Canada.
        match fitting
            .iter()
            .find(|other| other.country_code != first.country_code)
        {
            Some(other) if !wanted.is_empty() => Err(format!(
                "\"{regions}\" has two meanings. Ask which is meant: {}.",
                titles([*first, *other])
            )),
            _ => Ok((*first).clone()),
        }
    }
}

impl Place {
    pub(super) fn title(&self) -> String {
        let parts = [
            Some(&self.name),
            self.admin1.as_ref(),
            self.country.as_ref(),
        ];
        let mut parts: Vec<&str> = parts.into_iter().flatten().map(String::as_str).collect();
        parts.dedup();
        parts.join(", ")
    }

    fn is_in(&self, region: &str) -> bool {
        let short_forms = SHORT_FORMS
            .split(',')
            .filter_map(|entry| entry.split_once('='));
        let names = Vec::from_iter(
            short_forms
                .filter(|(short, _)| *short == region)
                .map(|(_, name)| name)
                .chain([region]),
        );
        let own = [
            &self.admin1,
            &self.admin2,
            &self.country,
            &self.country_code,
        ];
        own.into_iter()
            .flatten()
            .any(|part| names.contains(&plain(part).as_str()))
    }
}

/// A region's name without what people write or leave out at will, such as the postal code in `TX 75460`.
fn plain(region: &str) -> String {
    let region = region.to_lowercase().replace(['.', ','], "");
    let words = region
        .split_whitespace()
        .filter(|word| *word != "the" && !word.contains(|c: char| c.is_ascii_digit()));
    Vec::from_iter(words).join(" ")
}

fn titles<'a>(places: impl IntoIterator<Item = &'a Place>) -> String {
    Vec::from_iter(places.into_iter().take(LISTED).map(Place::title)).join("; ")
}
