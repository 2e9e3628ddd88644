//! Random edits to strings, an array and a map, which are also made to Rust's own collections.
//!
//! The strings are cut from and appended to each other, so they share memory, and the array grows at both ends.

use std::collections::BTreeMap;

use oorandom::Rand32;

/// A program of `count` edits, and what it must print.
pub fn program(seed: u64, count: usize) -> (String, String) {
    let mut model =
        Model { random: Rand32::new(seed), texts: Default::default(), array: Vec::new(), map: BTreeMap::new() };
    let mut source = "local s0 = '', s1 = '', s2 = '', array = [], map = %{}\n".to_owned();
    let mut output = String::new();
    for step in 1..=count {
        source += &(model.edit() + "\n");
        if step % 20 == 0 {
            source += "print([s0, s1, s2, s0.length(), array, map.keys(), map.values()])\n";
            output += &model.shown();
        }
    }
    (source, output)
}

struct Model {
    random: Rand32,
    texts: [String; 3],
    array: Vec<String>,
    map: BTreeMap<String, String>,
}

impl Model {
    fn up_to(&mut self, most: usize) -> usize {
        self.random.rand_range(0..most as u32 + 1) as usize
    }

    /// Makes an edit, and gives the statement that does the same.
    fn edit(&mut self) -> String {
        let (to, from) = (self.up_to(2), self.up_to(2));
        let (text, len) = (self.texts[from].clone(), self.array.len());
        let (chars, key) = (text.chars().count(), self.up_to(30));
        let index = [0, len, self.up_to(len)][self.up_to(2)];
        match self.up_to(13) {
            0..=2 => {
                let piece = ["ab", "xyz", "é", "日本"][self.up_to(if to == 0 { 1 } else { 3 })];
                let piece = piece.repeat([1, 5, 150][self.up_to(2)]);
                self.texts[to] += &piece;
                format!("s{to} += '{piece}'")
            }
            3 if chars < 2000 => {
                self.texts[to] = text + &self.texts[to];
                format!("s{to} = s{from} + s{to}")
            }
            3 | 4 => {
                let start = [1, self.up_to(chars)][self.up_to(1)];
                self.texts[to] = text.chars().skip(start).collect();
                format!("s{to} = s{from}.substring({start})")
            }
            5 => {
                let (start, count) = (self.up_to(chars), self.up_to(chars));
                self.texts[to] = text.chars().skip(start).take(count).collect();
                format!("s{to} = s{from}.substring({start}, {})", start + count)
            }
            6 | 7 => {
                self.array.insert(index, text);
                if index == len { format!("array.push(s{from})") } else { format!("array.insert({index}, s{from})") }
            }
            8 if index < len => {
                self.texts[to] = self.array.remove(index);
                format!("s{to} = array.remove({index})")
            }
            8 | 9 => {
                let count = self.up_to(80);
                self.array.extend((0..count).map(|n| n.to_string()));
                self.array.reverse();
                format!("loop n in 0..{count} {{ array.push('' + n) }}  array.reverse()")
            }
            10 => {
                let count = self.up_to(len);
                self.array.drain(..count);
                format!("loop n in 0..{count} {{ array.remove(0) }}")
            }
            11 | 12 => {
                self.map.insert(key.to_string(), text);
                format!("map[{key}] = s{from}")
            }
            _ => {
                self.map.remove(&key.to_string());
                format!("map.delete('{key}')")
            }
        }
    }

    fn shown(&self) -> String {
        let (keys, values): (Vec<_>, Vec<_>) = self.map.clone().into_iter().unzip();
        let [texts, array, keys, values] = [&self.texts[..], &self.array, &keys, &values].map(|items| items.join(", "));
        format!("[{texts}, {}, [{array}], [{keys}], [{values}]]\n", self.texts[0].chars().count())
    }
}
