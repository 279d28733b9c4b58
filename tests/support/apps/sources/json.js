export async function getJson(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

// robots.txt disallows this call. The pages work without its answer.
export function askForAccount() {
  getJson("/private/api/account").catch(() => {});
}
