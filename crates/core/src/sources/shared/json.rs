//! JSON as clients really write it: fields that change type, and strings cut in mid-character.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use jiff::Timestamp;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

/// A field of whatever type it turns out to have, so that one odd field cannot fail its record.
#[derive(Default)]
pub enum Any<'a, T = IgnoredAny> {
    #[default]
    Null,
    Flag(bool),
    Number(f64),
    Text(Cow<'a, str>),
    List(Vec<Any<'a, T>>),
    Object(Box<T>),
}

impl<'a, T> Any<'a, T> {
    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Flag(true))
    }

    pub fn is_set(&self) -> bool {
        !matches!(self, Self::Null)
    }

    pub fn number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number as i64) } else { None }
    }

    pub fn object(&self) -> Option<&T> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn list(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn objects(&self) -> impl Iterator<Item = &T> {
        self.list().iter().filter_map(Self::object)
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Any<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor(PhantomData))
    }
}

struct Visitor<'a, T>(PhantomData<Any<'a, T>>);

impl<'de: 'a, 'a, T: Deserialize<'de>> de::Visitor<'de> for Visitor<'a, T> {
    type Value = Any<'a, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Any::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Any::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Any::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Any::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Any::Number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Any::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Any::Text(text.to_owned().into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Any::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(|object| Any::Object(Box::new(object)))
    }
}

/// Decodes a part of a record that was skipped at first.
pub fn decode<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// A whole document, or null if it is not JSON.
pub fn value(text: &str) -> Value {
    serde_json::from_str(&mend(text)).unwrap_or_default()
}

#[derive(serde::Deserialize, Default)]
#[serde(default)]
pub struct TextBlock<'a> {
    #[serde(borrow)]
    text: Any<'a>,
}

/// The text of content that is either a string or a list of blocks.
pub fn block_text<'a>(content: Any<'a, TextBlock<'a>>) -> Cow<'a, str> {
    match content {
        Any::Text(text) => text,
        blocks => {
            blocks.objects().map(|block| block.text.text()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n").into()
        }
    }
}

/// Short ways to look into an untyped value, for formats whose files are small.
pub trait Peek {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// The text of a string or of a list of blocks.
    fn blocks(&self) -> Cow<'_, str>;
    /// A time given in ISO form, or in seconds or milliseconds since 1970.
    fn time(&self) -> Option<Timestamp>;
}

impl Peek for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn blocks(&self) -> Cow<'_, str> {
        block_text(Any::deserialize(self).unwrap_or_default())
    }

    fn time(&self) -> Option<Timestamp> {
        match self.as_f64() {
            Some(number) => Timestamp::from_millisecond(if number < 1e11 { number * 1e3 } else { number } as i64).ok(),
            None => self.text().parse().ok(),
        }
    }
}

/// Whether the byte at a place in a string follows an odd number of backslashes.
pub fn is_escaped(json: &str, at: usize) -> bool {
    json.as_bytes()[..at].iter().rev().take_while(|b| **b == b'\\').count() % 2 == 1
}

/// Replaces each lone surrogate escape, which JavaScript writes when it cuts an emoji in two.
pub fn mend(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| json.get(at..at + 6).and_then(|escape| u16::from_str_radix(escape.strip_prefix("\\u")?, 16).ok());
    let mut mended = Cow::from(json);
    let mut paired = None;
    for at in
        memchr::memmem::find_iter(json.as_bytes(), b"\\u").filter(|at| matches!(json.as_bytes().get(at + 2), Some(b'd' | b'D')))
    {
        let Some(first @ 0xD800..=0xDFFF) = unit(at) else { continue };
        if is_escaped(json, at) || paired == Some(at) {
            continue;
        }
        if first < 0xDC00 && matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) {
            paired = Some(at + 6);
        } else {
            mended.to_mut().replace_range(at + 2..at + 6, "fffd");
        }
    }
    mended
}
