// What a tab remembers across a reload. Where the browser forbids storage, it remembers nothing.

export function recall(key, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(`classificoogle-${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key, value) {
  try {
    sessionStorage.setItem(`classificoogle-${key}`, JSON.stringify(value));
  } catch {
    // The page works on without it.
  }
}
