// Reads the text of a field as `treegen predict` reads the cell of a file. The patterns are the reader's own.
const settings = data.form, DAY = 86400000;
const NUMBER = new RegExp(settings.number), DIGITS = settings.digits.map((pattern) => new RegExp(pattern));
const DATES = settings.dates.map((pattern) => new RegExp(pattern, "i"));
const NOTHING = { value: null, shown: "missing" };

const tidy = (text) => text.normalize("NFC").replace(/^[\s\u200b]+|[\s\u200b]+$/g, "");

/** The `value` for the generated code, and how it is `shown`. Text that cannot be read is an error. */
function understand(field, typed) {
  const text = tidy(typed);
  if (field.kind === "category") return readCategory(field, typed, text);
  if (settings.missing.includes(text) || settings.missingNumbers.includes(text)) return NOTHING;
  return field.kind === "date" ? readDate(text) : readNumber(field, text);
}

/** The one value that the readings leave, or else the `usual` one. */
function settle(readings, usual, noun, remedy) {
  const values = new Set(readings.filter((value) => !Number.isNaN(value)));
  if (!values.size) throw new Error(`is not a ${noun}`);
  if (values.size === 1) return [...values][0];
  if (Number.isNaN(readings[usual] ?? NaN)) throw new Error(`can be read two ways; ${remedy}`);
  return readings[usual];
}

function readNumber(field, typed) {
  const text = typed.replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC")).replaceAll("\u2212", "-");
  const mark = settings.decimal ?? (text.includes(",") ? null : "point");
  const remedy = "write it without a thousands separator, and with a decimal point";
  let value = settle(numberReadings(text), ["point", "comma"].indexOf(mark), "number", remedy);
  if (text.includes("%") && field.percent === "fraction") {
    const [digits, power] = value.toExponential().split("e");
    value = Number(`${digits}e${power - 2}`);
  } else if (text.includes("%") && !field.percent) {
    if (field.typical > 0 && field.typical <= Math.max(1, Math.abs(value) / settings.suspiciousRatio)) {
      throw new Error("is a percentage, but training had numbers without the sign; write it as those were");
    }
  }
  return { value, shown: field.percent === "as-written" ? `${value}%` : String(value) };
}

/** The value if the decimal mark is a point, and if it is a comma. */
function numberReadings(text) {
  if (/^[-+]?inf(inity)?$/i.test(text)) return [text[0] === "-" ? -Infinity : Infinity];
  const found = NUMBER.exec(text.replace(/([,.])-$/, (_, mark) => `${mark}0`))?.groups;
  const signs = found && (found.open ?? "") + found.sign + found.late + found.close;
  if (!["", "+", "-", "()"].includes(signs)) return [];
  const [point, comma] = DIGITS.map((pattern) => {
    const parts = pattern.exec(found.digits)?.groups;
    const size = parts ? Number(`0${parts.whole.replace(/\D/g, "")}.${parts.part ?? ""}${found.power ?? ""}`) : NaN;
    return signs === "-" || signs === "()" ? -size : size;
  });
  return text.includes("$") && !Number.isNaN(point) ? [point] : [point, comma];
}

function readDate(text) {
  const parts = DATES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  let readings = parts?.day ? [days(parts, parts.year, parts.month, parts.day)] : [];
  if (parts?.one) {
    const { one, other, year } = parts, likeIso = parts.mark === "-" && (one + other + year).length === 6;
    readings = [days(parts, year, other, one), days(parts, year, one, other), likeIso ? days(parts, one, other, year) : NaN];
  }
  const value = settle(readings, ["dmy", "mdy", "ymd"].indexOf(settings.dateOrder), "date", "write it like 2024-03-15");
  return { value, shown: new Date(Math.round(value * DAY)).toISOString().replace("T", " ").replace(/(\.000)?Z/, "") };
}

function days(time, year, month, day) {
  const century = year.length > 2 ? 0 : year >= 69 ? 1900 : 2000;
  const number = /^\d+$/.test(month) ? Number(month) : settings.months[month.toLowerCase()];
  const midnight = new Date(0);
  midnight.setUTCFullYear(century + Number(year), number - 1, Number(day));
  let hour = Number(time.hour ?? 0);
  if (midnight.getUTCMonth() !== number - 1 || hour > (time.half ? 12 : 24)) return NaN;
  if (time.half) hour = (hour % 12) + (time.half.toUpperCase() === "PM" ? 12 : 0);
  const zone = time.east ? Number(`${time.east}1`) * (60 * time.hours + Number(time.minutes ?? 0)) : 0;
  const minutes = 60 * hour + Number(time.minute ?? 0) - zone;
  return (midnight.getTime() / 1000 + 60 * minutes + Number((time.second ?? "0").replace(",", "."))) / 86400;
}

/** What all spellings of a category share. Case counts in short or mixed codes. */
function identity(text) {
  const lower = text.toLowerCase(), capitalised = (word) => word.replace(/^./u, (first) => first.toUpperCase());
  if (settings.caseSensitive || !(lower === "no" || /\p{L}{3}/u.test(text))) return text;
  return [text.toUpperCase(), capitalised(lower), lower.replace(/\p{L}+/gu, capitalised)].includes(text) ? lower : text;
}

/** `2.50` as `2.5`. Other text stays as it is. */
const plainDecimal = (text) => (/^[-+]?(\d+\.\d*|\.\d+)$/.test(text) && text.length < 16 ? String(Number(text)) : text);

function readCategory(field, typed, text) {
  const spellings = [...field.choices.map(([category], code) => [category, code]), ...field.spellings];
  const exact = spellings.find(([spelling]) => spelling === typed);
  if (!exact && (!text || settings.missing.includes(text))) return NOTHING;
  const found = exact
    ?? spellings.findLast(([spelling]) => identity(tidy(spelling)) === identity(text))
    ?? spellings.findLast(([spelling]) => plainDecimal(spelling) === plainDecimal(text));
  if (!found) return { value: null, shown: "missing, since training never saw it" };
  const [value, shown] = field.choices[found[1]];
  return { value, shown };
}
