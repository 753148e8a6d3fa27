// Names come from git history. Labels turn `$(name)` into an icon, and notifications turn `[a](b)` into a link.

/** Text that a label or a notification shows as it is. */
export function inert(text: string): string {
  return text.replace(/([$\]])\(/g, "$1\u200b(");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
