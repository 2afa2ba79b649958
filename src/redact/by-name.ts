// Reads around each secret name, whatever the text claims to be. That finds the same things in JSON, in an event
// stream, in JSON that is cut short and in a log line, at any depth, and never looks at the rest.
import { Cursor } from "./cursor.ts";
import { PART_END } from "./decode.ts";
import { BACKSLASHES, ENTITIES, PERCENTS, unescaped } from "./escapes.ts";
import { hasLetterAndDigit, isBlank, isCardNumber, isPasswordLike, isPlainLink, looksRandom } from "./looks.ts";
import { secretMembers } from "./members.ts";
import type { Names, Secrecy } from "./names.ts";
import { byteClass, matchAt, type Span, trimmed } from "./span.ts";

const LONGEST_NAME = 128;
const LONGEST_TAG = 512;
const IN_NAME = byteClass(/[\w.:$%[\]\x80-\xff-]/);

const AFTER_NAME = /(?:\]|%5D)?(?:(?:\[|%5B)\d{0,4}(?:\]|%5D))?/iy;
const ESCAPED_KEY = /\\u[\da-fA-F]{4}[^"\\]{0,64}(?="\s?:)/g;
const TO_VALUE = /\s*(?::|=>)\s*/y;
const TO_SIBLING_VALUE = /(?<=(?:"(?:name|key)"\s?:\s?|\[\s?)"[^"]{1,128}")\s*,\s*("value"\s*:\s*)?/iy;
const TO_ATTRIBUTE_VALUE = /(?<=(?:name|key)=["'][^"']{1,128}["'])[^<>\0]{0,128}? (?:value|content)=(?=["'])/iy;
const AFTER_NAME_ATTRIBUTE = /(?<=\sname=["'][^"']{1,128}["'])/y;
const TO_PART_BODY = /(?<=; ?name="[^"]{1,128}")[^\r\n\0]{0,512}\r\n(?:[^\r\n\0]{1,512}\r\n){0,8}\r\n/iy;
const TO_ELEMENT_TEXT = /(?:\s[^<>\0]{0,512})?(?<!\/)>[\t-\r ]*/y;
const CDATA = "<![CDATA[";
const ASSIGNMENT = /[ \t]{0,16}[:=][ \t]{0,16}/y;
const INTEGER = /-?\d+(?![\w.])/y;
const IN_LOGPROBS = /"\s*,\s*"(?:logprob|bytes)"/y;
/** In JSON, these follow the quotation mark that closes a string. */
const AFTER_STRING = /\s*[,:}\]]/y;
/** On a blockchain a token is a currency, named by its public address. */
const COIN_ADDRESS = /^0x[\da-f]{40}$/i;
const CODE = /^(?:[$=]|(?:u?int|bytes)\d|(?:process|import|os|env|config|settings|self|this)\.)/i;
const FORM_VALUE = /[^&\r\n]*/y;
const URL_VALUE = /[^&#\t-\r "<>\0]*/y;
const SETTING_VALUE = /[^;\t-\r "<>\0]*/y;
const PROSE_VALUE = /(?:(?:Bearer|Basic|Token) )?[^&;,\t-\r "'`<>([{\0]*/y;

export interface Setting {
  readonly names: Names;
  /** The text is a form or a query and nothing else, so only `&` ends a value. */
  readonly isForm: boolean;
  readonly isDecoded: boolean;
}

/** Finds the values of the secret names that end at one of `offsets`. */
export function findByName(text: string, offsets: readonly number[], setting: Setting): Span[] {
  const escapedKeys = text.includes("\\u")
    ? Array.from(text.matchAll(ESCAPED_KEY), (key) => key.index + key[0].length)
    : [];
  const ends = escapedKeys.length > 0 ? offsets.concat(escapedKeys).sort((a, b) => a - b) : offsets;
  if (ends.length === 0) return [];
  const reader = new NameReader(text, setting);
  for (const end of ends) reader.read(end);
  return reader.spans;
}

class NameReader {
  readonly spans: Span[] = [];
  readonly #text: string;
  readonly #setting: Setting;
  readonly #cursor: Cursor;
  #name = "";
  #secrecy: Secrecy = "never";
  // How far the text has been read for each purpose, so that none of it is read twice.
  #valuesUntil = 0;
  #containersUntil = 0;
  #elementsUntil = 0;

  constructor(text: string, setting: Setting) {
    this.#text = text;
    this.#setting = setting;
    this.#cursor = new Cursor(text, setting.isDecoded);
  }

  read(lastLetterEnd: number): void {
    if (lastLetterEnd < this.#valuesUntil) return;
    const text = this.#text;
    const end = text[lastLetterEnd] === '"' ? lastLetterEnd : (this.#cursor.past(AFTER_NAME, lastLetterEnd) as number);
    const quote = text[end] === '"' || text[end] === "'" ? (text[end] as string) : undefined;
    const limit = Math.max(0, end - LONGEST_NAME);
    let start = end;
    while (start > limit && (quote ? text[start - 1] !== quote : IN_NAME[text.charCodeAt(start - 1)])) start--;

    const written = text.slice(start, lastLetterEnd);
    this.#name =
      written.includes("\\") || written.includes("%") ? unescaped(written, quote ? BACKSLASHES : PERCENTS) : written;
    this.#secrecy = this.#setting.names.secrecyOf(this.#name);
    if (this.#secrecy === "never") return;
    if (this.#secrecy !== "always" && this.#secrecy !== "if-card") {
      const isInQuery = text[end] === "=" && this.#cursor.isInQuery(start);
      if (isInQuery && this.#secrecy === "if-random") this.#secrecy = "in-query";
      if (!isInQuery && this.#secrecy === "in-query") return;
      if (!isInQuery && this.#secrecy === "if-random-parameter" && !this.#setting.isForm) return;
    }

    if (quote) this.#afterQuotedName(end + 1, quote);
    else if (text[start - 1] === "<") this.#element(end);
    else this.#afterBareName(start, end);
  }

  #afterQuotedName(at: number, quote: string): void {
    const value = this.#cursor.past(TO_VALUE, at);
    if (value !== undefined) {
      this.#literal(value, quote);
      return;
    }
    // `{"name": "password", "value": …}`, or a header as a pair, but not `"required": ["password", "user"]`.
    const sibling = matchAt(TO_SIBLING_VALUE, this.#text, at);
    if (sibling && (sibling[1] || /^(?:authorization|cookie|x-.*)$/i.test(this.#name))) {
      this.#literal(at + sibling[0].length, quote);
      return;
    }
    const attribute = this.#cursor.past(TO_ATTRIBUTE_VALUE, at);
    const partBody = this.#cursor.past(TO_PART_BODY, at);
    if (partBody !== undefined) this.#part(partBody);
    else if (attribute !== undefined) this.#string(attribute, "attribute");
    else this.#earlierAttribute(at);
  }

  /** `<meta content="…" name="csrf-token">`, as templates that sort attributes write it. */
  #earlierAttribute(at: number): void {
    if (!matchAt(AFTER_NAME_ATTRIBUTE, this.#text, at)) return;
    const before = this.#text.slice(Math.max(0, at - LONGEST_TAG), at);
    const tag = before.slice(Math.max(0, before.lastIndexOf("<")));
    const value = /\s(?:value|content)=["']/.exec(tag);
    if (value) this.#string(at - tag.length + value.index + value[0].length - 1, "attribute");
  }

  #afterBareName(start: number, end: number): void {
    const text = this.#text;
    const at = this.#cursor.past(ASSIGNMENT, end);
    if (at === undefined) return;
    const isTight = at === end + 1;
    const isPair = isTight && text[end] === "=";
    const before = text[start - 1] ?? "\n";
    if (isPair && this.#setting.isForm) this.#pair(at, FORM_VALUE);
    else if (text[at] === '"' || text[at] === "'") this.#string(at, isPair ? "attribute" : "prose");
    else if (isPair && this.#startsPair(start)) this.#pair(at, URL_VALUE);
    else if (isPair && (';\n"'.includes(before) || /^(?:--|[A-Z_]+$)/.test(this.#name))) this.#pair(at, SETTING_VALUE);
    // A colon with no space after it is part of a longer name, such as an ARN.
    else if (isPair || !isTight) this.#prose(at);
  }

  /** After the separator of a query, or at the start of a text or a string that may be a form. */
  #startsPair(start: number): boolean {
    const before = this.#text[start - 1] ?? PART_END;
    if (before === '"') return /^[a-z]/.test(this.#name);
    return before === PART_END || "?&#".includes(before) || this.#text.endsWith("&amp;", start);
  }

  #literal(at: number, quote: string): void {
    const first = this.#text[at];
    if (first === '"' || first === "'") this.#string(at, first === quote ? "json" : "prose");
    else if (first === "{" || first === "[") {
      // A key with a slash names a route, a file or a media type, and holds a description of it.
      if (quote === '"' && this.#secrecy === "always" && !this.#name.includes("/")) this.#container(at);
    } else {
      const end = this.#cursor.past(INTEGER, at) ?? at;
      // Small numbers under `…token` are counts and prices.
      if (end - at < 6 && /token$/i.test(this.#name)) return;
      this.#add(at, end, this.#text.slice(at, end), { quote, wildcard: true });
    }
  }

  #string(open: number, syntax: "json" | "attribute" | "prose"): void {
    const text = this.#text;
    const quote = text[open];
    const start = open + 1;
    let end = start;
    for (; end < text.length; end++) {
      const character = text[end];
      if (character === quote || character === '"' || character === "\n" || character === PART_END) break;
      if (character === "\\" && end + 1 < text.length && text[end + 1] !== PART_END) end++;
    }
    // The quotation mark may close a JSON string that ends in "password:".
    if (syntax !== "json" && (text[end] !== quote || (quote === '"' && matchAt(AFTER_STRING, text, start)))) return;
    const value = unescaped(text.slice(start, end), syntax === "attribute" ? ENTITIES : BACKSLASHES);
    if (this.#name === "token" && (syntax === "prose" ? !hasLetterAndDigit(value) : matchAt(IN_LOGPROBS, text, end)))
      return;
    if (!isPlainLink(value)) this.#add(start, end, value);
  }

  #container(at: number): void {
    if (at < this.#containersUntil) return;
    const { secrets, lastOpened } = secretMembers(
      this.#text.slice(at, this.#cursor.endOfPart(at)),
      this.#setting.names,
    );
    const rule = this.#rule();
    for (const secret of secrets) this.spans.push({ ...secret, start: at + secret.start, end: at + secret.end, rule });
    this.#containersUntil = at + lastOpened + 1;
  }

  #element(nameEnd: number): void {
    const at = this.#cursor.past(TO_ELEMENT_TEXT, nameEnd);
    if (at === undefined || at < this.#elementsUntil) return;
    const isData = this.#text.startsWith(CDATA, at);
    const start = isData ? at + CDATA.length : at;
    const end = this.#cursor.next(isData ? "]]>" : "<", start);
    if (end >= this.#cursor.endOfPart(start) || !(isData || this.#text.startsWith(`</${this.#name}`, end))) return;
    const written = isData ? this.#text.slice(start, end) : trimmed(this.#text.slice(start, end));
    // The two tags may be in different strings of a JSON document.
    const leavesString = /(?<!\\)"\s*[,:\]}]/.test(written) && !/^[[{]\s*"/.test(written);
    this.#elementsUntil = end;
    if (!leavesString && !isPlainLink(written))
      this.#add(start, start + written.length, isData ? written : unescaped(written, ENTITIES));
  }

  #part(start: number): void {
    const boundary = matchAt(/--[^\r\n]{1,70}(?=\r\n)/y, this.#text, 0)?.[0] ?? "--";
    const end = Math.min(this.#cursor.next(`\r\n${boundary}`, start), this.#cursor.endOfPart(start));
    this.#add(start, end, this.#text.slice(start, end));
    this.#valuesUntil = end;
  }

  #pair(start: number, pattern: RegExp): void {
    const whole = this.#bareValue(start, pattern);
    const written = pattern === FORM_VALUE ? whole : withoutPunctuation(whole);
    if (pattern === SETTING_VALUE && /^[$=&]|\(\)?$/.test(whole)) return;
    const value = pattern === SETTING_VALUE ? written : unescaped(written, PERCENTS);
    this.#add(start, start + written.length, value, {
      doubtful: this.#secrecy !== "always" && this.#secrecy !== "if-card",
    });
  }

  /** Source code and sentences put all sorts of things after "password:", so the value must look like one. */
  #prose(start: number): void {
    const whole = this.#bareValue(start, PROSE_VALUE);
    const value = withoutPunctuation(whole);
    const isCode = CODE.test(value) || /[([]/.test(this.#text.charAt(start + whole.length));
    if (value.length < 6 || isCode || isPlainLink(value) || !(hasLetterAndDigit(value) || looksRandom(value))) return;
    this.#add(start, start + value.length, value, { doubtful: true });
  }

  /** Empty if an escape is in it: the next layer then shows where it really ends. */
  #bareValue(start: number, pattern: RegExp): string {
    const end = this.#cursor.past(pattern, start) as number;
    if (end - start > 2 * LONGEST_NAME) this.#valuesUntil = end;
    const isEscaped = pattern !== FORM_VALUE && /\\["\\/bfnrtu]/.test(this.#text.slice(start, end + 1));
    return isEscaped ? "" : this.#text.slice(start, end);
  }

  #add(start: number, end: number, value: string, more?: Partial<Span>): void {
    if (isBlank(value) || (value.startsWith("/") && /^(?:old)?pwd$/i.test(this.#name))) return;
    if (this.#secrecy === "if-card" && !isCardNumber(value)) return;
    if (this.#secrecy === "if-random" && !(looksRandom(value) || isPasswordLike(value))) return;
    if (this.#secrecy === "if-random-parameter" && !(value.length >= 20 && looksRandom(value))) return;
    if (COIN_ADDRESS.test(value) && /token$/i.test(this.#name)) return;
    this.spans.push({ start, end, rule: this.#rule(), value, ...more });
    this.#valuesUntil = end;
  }

  /** Only the end of the name: the rest of a key may be data. */
  #rule(): string {
    return `secret name "${/[A-Za-z][\w-]{0,31}$/.exec(this.#name.slice(-32))?.[0] ?? "?"}"`;
  }
}

/** Without what closes the sentence, the quotation or the Markdown link that it stands in. */
function withoutPunctuation(value: string): string {
  const placeholder = /^\[redacted(?:-\d+)?\](?!\w)/.exec(value)?.[0];
  if (placeholder) return placeholder;
  let end = value.includes(")]") ? value.indexOf(")]") : value.length;
  while (end > 0 && "'`)]}.,;".includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}
