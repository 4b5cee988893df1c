//! A bytecode assembler. It emits class files exactly as the listing specifies: nothing is computed or checked.
//!
//! A listing is tokens separated by whitespace, and `#` starts a comment. Each instruction's source line is its line in
//! the listing.
//!
//! ```text
//! class VERSION FLAGS NAME SUPER      implements NAME
//! field FLAGS NAME DESCRIPTOR         value CONSTANT
//! method FLAGS NAME DESCRIPTOR        code MAX_STACK MAX_LOCALS
//! LABEL:                              try FROM TO HANDLER CLASS|any
//! frame LOCALS STACK                  each a list of I F J D top null this @LABEL or a class
//! getfield CLASS NAME DESCRIPTOR      ^CLASS is an interface
//! ldc 1 | 1L | 1f | 1d | 'text | CLASS
//! tableswitch DEFAULT LOW LABELS      lookupswitch DEFAULT KEY=LABEL,...
//! wide iload 0                        byte 255
//! ```
//!
//! A list has commas between its items, or is `-`.

use std::fmt::Debug;
use std::str::FromStr;
use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

static OPCODES: LazyLock<FxHashMap<String, u8>> = LazyLock::new(|| {
    // In order of opcode. Each group is its prefixes crossed with its suffixes.
    const SUPERINSTRUCTIONS: &str = ":nop,aconst_null iconst_:m1,0,1,2,3,4,5 lconst_:0,1 fconst_:0,1,2 dconst_:0,1 \
        :bipush,sipush,ldc,ldc_w,ldc2_w i,l,f,d,a:load iload_,lload_,fload_,dload_,aload_:0,1,2,3 \
        i,l,f,d,a,b,c,s:aload i,l,f,d,a:store istore_,lstore_,fstore_,dstore_,astore_:0,1,2,3 i,l,f,d,a,b,c,s:astore \
        :pop,pop2 dup,dup2:,_x1,_x2 :swap i,l,f,d:add i,l,f,d:sub i,l,f,d:mul i,l,f,d:div i,l,f,d:rem i,l,f,d:neg \
        i,l:shl i,l:shr i,l:ushr i,l:and i,l:or i,l:xor :iinc i2:l,f,d l2:i,f,d f2:i,l,d d2:i,l,f i2:b,c,s :lcmp \
        fcmp,dcmp:l,g if,if_icmp:eq,ne,lt,ge,gt,le if_acmp:eq,ne :goto,jsr,ret table,lookup:switch i,l,f,d,a,:return \
        get,put:static get,put:field invoke:virtual,special,static,interface,dynamic \
        :new,newarray,anewarray,arraylength,athrow,checkcast,instanceof monitor:enter,exit \
        :wide,multianewarray,ifnull,ifnonnull,goto_w,jsr_w";
    let groups = SUPERINSTRUCTIONS.split_whitespace().map(|group| group.split_once(':').unwrap());
    let names = groups.flat_map(|(prefixes, suffixes)| {
        prefixes.split(',').flat_map(move |prefix| suffixes.split(',').map(move |suffix| format!("{prefix}{suffix}")))
    });
    names.zip(0..=u8::MAX).collect()
});

/// Returns the name and the class file of each class.
pub fn assemble_listing(listing: &str) -> Vec<(String, Vec<u8>)> {
    let lines = listing.lines().zip(1..).map(|(line, number)| (line.split('#').next().unwrap(), number));
    let mut tokens =
        Tokens(lines.flat_map(|(line, number)| line.split_whitespace().map(move |token| (token, number))).collect());
    tokens.0.reverse();
    std::iter::from_fn(|| tokens.consume_keyword("class").then(|| ClassBuilder::default().assemble_class(&mut tokens)))
        .collect()
}

/// The remaining tokens with their line numbers, in reverse order.
struct Tokens<'a>(Vec<(&'a str, u16)>);

impl<'a> Tokens<'a> {
    fn next_token(&mut self) -> &'a str {
        self.0.pop().expect("unexpected end of the listing").0
    }

    fn consume_keyword(&mut self, keyword: &str) -> bool {
        self.0.pop_if(|(token, _)| *token == keyword).is_some()
    }

    fn parse_flags(&mut self) -> u16 {
        u16::from_str_radix(self.next_token().trim_start_matches("0x"), 16).unwrap()
    }

    fn parse_number<T: FromStr<Err: Debug>>(&mut self) -> T {
        self.next_token().parse().unwrap()
    }

    fn parse_list(&mut self) -> Vec<&'a str> {
        self.next_token().split(',').filter(|&item| item != "-").collect()
    }
}

fn encode_u16s(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn encode_table(entries: &[Vec<u8>]) -> Vec<u8> {
    [encode_u16s(&[entries.len() as u16]), entries.concat()].concat()
}

#[derive(Default)]
struct ClassBuilder {
    pool: IndexMap<Vec<u8>, u16>,
    pool_len: u16,
}

#[derive(Default)]
struct CodeBuilder<'a> {
    code: Vec<u8>,
    labels: FxHashMap<&'a str, u16>,
    /// For each branch offset: its position, its size in bytes, its base, and its target label.
    jumps: Vec<(usize, usize, usize, &'a str)>,
    handlers: Vec<([&'a str; 3], u16)>,
    frames: IndexMap<u16, [Vec<&'a str>; 2]>,
    lines: Vec<Vec<u8>>,
}

impl<'a> CodeBuilder<'a> {
    fn add_jump(&mut self, size: usize, from: usize, label: &'a str) {
        self.jumps.push((self.code.len(), size, from, label));
        self.code.extend(&[0; 4][..size]);
    }
}

impl ClassBuilder {
    fn intern_entry(&mut self, tag: u8, bytes: &[u8]) -> u16 {
        *self.pool.entry([&[tag], bytes].concat()).or_insert_with(|| {
            let index = self.pool_len + 1;
            self.pool_len += if matches!(tag, 5 | 6) { 2 } else { 1 };
            index
        })
    }

    fn intern_utf8(&mut self, text: &str) -> u16 {
        self.intern_entry(1, &[&encode_u16s(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn intern_named(&mut self, tag: u8, texts: &[&str]) -> u16 {
        let indices: Vec<_> = texts.iter().map(|text| self.intern_utf8(text)).collect();
        self.intern_entry(tag, &encode_u16s(&indices))
    }

    fn intern_class(&mut self, name: &str) -> u16 {
        self.intern_named(7, &[name])
    }

    /// Returns the pool index, and whether the constant takes two words.
    fn intern_constant(&mut self, token: &str) -> (u16, bool) {
        let with_suffix = |suffix| token.strip_suffix(suffix).unwrap_or_default();
        if let Some(text) = token.strip_prefix('\'') {
            (self.intern_named(8, &[text]), false)
        } else if let Ok(value) = token.parse::<i32>() {
            (self.intern_entry(3, &value.to_be_bytes()), false)
        } else if let Ok(value) = with_suffix('f').parse::<f32>() {
            (self.intern_entry(4, &value.to_be_bytes()), false)
        } else if let Ok(value) = with_suffix('L').parse::<i64>() {
            (self.intern_entry(5, &value.to_be_bytes()), true)
        } else if let Ok(value) = with_suffix('d').parse::<f64>() {
            (self.intern_entry(6, &value.to_be_bytes()), true)
        } else {
            (self.intern_class(token), false)
        }
    }

    fn encode_attribute(&mut self, name: &str, bytes: Vec<u8>) -> Vec<u8> {
        [encode_u16s(&[self.intern_utf8(name)]), (bytes.len() as u32).to_be_bytes().into(), bytes].concat()
    }

    fn assemble_class(mut self, input: &mut Tokens) -> (String, Vec<u8>) {
        let (version, flags, name) = (input.parse_number(), input.parse_flags(), input.next_token());
        let header = encode_u16s(&[flags, self.intern_class(name), self.intern_class(input.next_token())]);
        let [mut interfaces, mut fields, mut methods] = [vec![], vec![], vec![]];
        while input.0.last().is_some_and(|&(token, _)| token != "class") {
            let members = match input.next_token() {
                "implements" => {
                    interfaces.push(encode_u16s(&[self.intern_class(input.next_token())]));
                    continue;
                }
                "field" => &mut fields,
                "method" => &mut methods,
                other => panic!("expected implements, field or method, but found {other}"),
            };
            let header = encode_u16s(&[
                input.parse_flags(),
                self.intern_utf8(input.next_token()),
                self.intern_utf8(input.next_token()),
            ]);
            let mut attributes = vec![];
            if input.consume_keyword("value") {
                let value = encode_u16s(&[self.intern_constant(input.next_token()).0]);
                attributes.push(self.encode_attribute("ConstantValue", value));
            }
            if input.consume_keyword("code") {
                attributes.push(self.assemble_code(input));
            }
            members.push([header, encode_table(&attributes)].concat());
        }
        let start = encode_u16s(&[0xCAFE, 0xBABE, 0, version, self.pool_len + 1]);
        let pool = self.pool.into_keys().flatten().collect();
        (
            name.into(),
            [
                start,
                pool,
                header,
                encode_table(&interfaces),
                encode_table(&fields),
                encode_table(&methods),
                encode_table(&[]),
            ]
            .concat(),
        )
    }

    fn assemble_code(&mut self, input: &mut Tokens) -> Vec<u8> {
        let sizes = encode_u16s(&[input.parse_number(), input.parse_number()]);
        let mut body = CodeBuilder::default();
        while let Some((token, line)) = input.0.pop_if(|(token, _)| !matches!(*token, "class" | "field" | "method")) {
            let instruction_offset = body.code.len() as u16;
            match token {
                _ if token.ends_with(':') => _ = body.labels.insert(token.trim_end_matches(':'), instruction_offset),
                "frame" => _ = body.frames.insert(instruction_offset, [input.parse_list(), input.parse_list()]),
                "byte" => body.code.push(input.parse_number()),
                "try" => body.handlers.push((
                    [input.next_token(), input.next_token(), input.next_token()],
                    if input.consume_keyword("any") { 0 } else { self.intern_class(input.next_token()) },
                )),
                _ => {
                    body.lines.push(encode_u16s(&[instruction_offset, line]));
                    self.assemble_instruction(token, input, &mut body);
                }
            }
        }
        let offset = |label: &str| *body.labels.get(label).unwrap_or_else(|| panic!("label {label} is not defined"));
        for &(position, size, from, label) in &body.jumps {
            let distance = i32::from(offset(label)) - from as i32;
            body.code[position..position + size].copy_from_slice(&distance.to_be_bytes()[4 - size..]);
        }
        let handlers = body.handlers.iter().map(|(labels, class)| (labels.map(offset), *class));
        let handlers = handlers.filter(|([from, to, _], _)| from != to);
        let handlers: Vec<_> =
            handlers.map(|([from, to, target], class)| encode_u16s(&[from, to, target, class])).collect();
        let mut next_offset = 0;
        let frames = body.frames.iter().map(|(&position, lists)| {
            let delta = position - std::mem::replace(&mut next_offset, position + 1);
            let [locals, stack] = lists.each_ref().map(|list| {
                encode_table(&list.iter().map(|item| self.encode_frame_item(item, offset)).collect::<Vec<_>>())
            });
            [vec![255], encode_u16s(&[delta]), locals, stack].concat()
        });
        let frames = encode_table(&frames.collect::<Vec<_>>());
        let attributes = [
            self.encode_attribute("LineNumberTable", encode_table(&body.lines)),
            self.encode_attribute("StackMapTable", frames),
        ];
        let len = (body.code.len() as u32).to_be_bytes().into();
        self.encode_attribute(
            "Code",
            [sizes, len, body.code, encode_table(&handlers), encode_table(&attributes)].concat(),
        )
    }

    fn encode_frame_item(&mut self, item: &str, offset: impl Fn(&str) -> u16) -> Vec<u8> {
        let simple = ["top", "I", "F", "D", "J", "null", "this"].iter().position(|&name| name == item);
        match (simple, item.strip_prefix('@')) {
            (Some(tag), _) => vec![tag as u8],
            (_, Some(label)) => [vec![8], encode_u16s(&[offset(label)])].concat(),
            _ => [vec![7], encode_u16s(&[self.intern_class(item)])].concat(),
        }
    }

    fn assemble_instruction<'a>(&mut self, token: &str, input: &mut Tokens<'a>, body: &mut CodeBuilder<'a>) {
        let (instruction_offset, wide) = (body.code.len(), token == "wide");
        let token = if wide { input.next_token() } else { token };
        let opcode = *OPCODES.get(token).unwrap_or_else(|| panic!("{token} is not an instruction"));
        body.code.extend(wide.then(|| OPCODES["wide"]).into_iter().chain([opcode]));
        let mut immediate = |size: usize| input.parse_number::<i32>().to_be_bytes()[4 - size..].to_vec();
        let operands = match (token, opcode) {
            ("bipush" | "newarray", _) => immediate(1),
            ("sipush", _) => immediate(2),
            ("ret", _) | (_, 0x15..=0x19 | 0x36..=0x3A) => immediate(1 + usize::from(wide)),
            ("iinc", _) => [immediate(1 + usize::from(wide)), immediate(1 + usize::from(wide))].concat(),
            ("ldc" | "ldc_w", _) => match self.intern_constant(input.next_token()) {
                (index @ ..256, false) if token == "ldc" => vec![index as u8],
                (index, two_words) => {
                    body.code[instruction_offset] = OPCODES[if two_words { "ldc2_w" } else { "ldc_w" }];
                    encode_u16s(&[index])
                }
            },
            ("new" | "anewarray" | "checkcast" | "instanceof", _) => {
                encode_u16s(&[self.intern_class(input.next_token())])
            }
            ("multianewarray", _) => {
                [encode_u16s(&[self.intern_class(input.next_token())]), vec![input.parse_number()]].concat()
            }
            (_, 0xB2..=0xB9) => self.encode_member_operands(token, input),
            ("ifnull" | "ifnonnull", _) | (_, 0x99..=0xA8) => {
                return body.add_jump(2, instruction_offset, input.next_token());
            }
            ("goto_w" | "jsr_w", _) => return body.add_jump(4, instruction_offset, input.next_token()),
            ("tableswitch" | "lookupswitch", _) => {
                return assemble_switch(token == "tableswitch", instruction_offset, input, body);
            }
            _ => vec![],
        };
        body.code.extend(operands);
    }

    fn encode_member_operands(&mut self, token: &str, input: &mut Tokens) -> Vec<u8> {
        let (owner, name, descriptor) = (input.next_token(), input.next_token(), input.next_token());
        let is_interface = token == "invokeinterface" || owner.starts_with('^');
        let tag = if descriptor.starts_with('(') { 10 + u8::from(is_interface) } else { 9 };
        let parts = encode_u16s(&[
            self.intern_class(owner.trim_start_matches('^')),
            self.intern_named(12, &[name, descriptor]),
        ]);
        let count = || [1 + unstack::classfile::iter_parameters(descriptor.as_bytes()).get_word_count() as u8, 0];
        encode_u16s(&[self.intern_entry(tag, &parts)])
            .into_iter()
            .chain((token == "invokeinterface").then(count).into_iter().flatten())
            .collect()
    }
}

fn assemble_switch<'a>(is_table: bool, instruction_offset: usize, input: &mut Tokens<'a>, body: &mut CodeBuilder<'a>) {
    body.code.resize(body.code.len().next_multiple_of(4), 0);
    body.add_jump(4, instruction_offset, input.next_token());
    let low = is_table.then(|| input.parse_number::<i32>());
    let cases = input.parse_list();
    let count = cases.len() as i32;
    body.code
        .extend(low.iter().chain(&[low.map_or(count, |low| low + (count - 1))]).flat_map(|token| token.to_be_bytes()));
    for case in cases {
        let (key, label) = case.split_once('=').unwrap_or(("", case));
        body.code.extend(key.parse::<i32>().into_iter().flat_map(i32::to_be_bytes));
        body.add_jump(4, instruction_offset, label);
    }
}
