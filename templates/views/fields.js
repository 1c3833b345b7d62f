// Reads the text of a field as `treegen predict` reads the cell of a file. The patterns are the reader's own.
const settings = data.form, DAY = 86400000;
const NUMBER = new RegExp(settings.number), DIGITS = settings.digits.map((pattern) => new RegExp(pattern));
const DATES = settings.dates.map((pattern) => new RegExp(pattern, "i"));
const TIMES = settings.times.map((pattern) => new RegExp(pattern, "i"));
const VARIANT_FORMS = new RegExp(settings.variantForms, "g"), BREAK_HINTS = new RegExp(settings.breakHints, "g");
const NOTHING = { value: null, shown: "missing" };

const tidy = (text) => text.normalize("NFC").replace(/^[\s\u200b]+|[\s\u200b]+$/g, "");

/** The `value` for the generated code, and how it is `shown`. Text that cannot be read is an error. */
function understand(field, typed) {
  const text = tidy(typed);
  if (field.kind === "category") return readCategory(field, typed, text);
  if (settings.missing.includes(text) || settings.missingNumbers.includes(text)) return NOTHING;
  if (/^[-+]?[\d.]+$/.test(text) && field.missingNumbers.includes(Number(text))) return NOTHING;
  const read = { date: readDate, time: readTime, number: readNumber }[field.kind](field, text);
  return field.sentinels.includes(read.value) ? NOTHING : read;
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

function readTime(field, typed) {
  const text = typed.replace(VARIANT_FORMS, (form) => form.normalize("NFKC"));
  const parts = text === "0" ? {} : TIMES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (!parts) throw new Error("is not a time like 16:41:00");
  const figure = (digits = "0") => Number(digits.replace(",", ".")), sign = parts.sign === "-" ? -1 : 1;
  const { half, third, part = "", bare } = parts, hasOneColon = parts.first && !(third || half || parts.days);
  if (field.times === "h:m" && (bare || (hasOneColon && part))) throw new Error("is not hours and minutes, as in training");
  if (!field.times && hasOneColon && !part && parts.first > 24) throw new Error("can be read two ways; write it like 0:25:30");
  let value = sign * Object.entries(settings.unitSeconds).reduce((sum, [unit, size]) => sum + figure(parts[unit]) * size, figure(bare));
  if (parts.first) {
    const first = half ? (parts.first % 12) + (half.toLowerCase() === "p" ? 12 : 0) : figure(parts.first);
    const size = hasOneColon && (field.times === "m:s" || part)
      ? 60 * first + figure(parts.second + part)
      : 3600 * first + 60 * figure(parts.second) + figure((third ?? "0") + part);
    value = 86400 * figure(parts.days) + sign * size;
  }
  const size = Math.abs(value), clock = new Date(Math.round(1000 * (size % 3600))).toISOString().slice(14, 23);
  return { value, shown: `${value < 0 ? "-" : ""}${Math.floor(size / 3600)}:${clock.replace(/\.?0{0,3}$/, "")}` };
}

function readDate(field, text) {
  const parts = DATES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  let readings = parts?.day ? [days(parts, parts.year, parts.month, parts.day)] : [];
  if (parts?.mark) {
    const { mark, year, one = parts.day, other = parts.month } = parts;
    const dayFirst = days(parts, year, other, one), monthFirst = mark === "." ? dayFirst : days(parts, year, one, other);
    const mayStartWithYear = (one + year).length === 4 && (mark === "-" || settings.shortYearFirst);
    readings = [dayFirst, monthFirst, mayStartWithYear ? days(parts, one, other, year) : NaN];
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
function identity(typed) {
  const text = typed.replace(VARIANT_FORMS, (form) => form.normalize("NFKC")).replace(BREAK_HINTS, "").normalize("NFC");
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
