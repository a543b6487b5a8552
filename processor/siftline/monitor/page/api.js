// Talks to the server. The token lives only as long as the tab.

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

/** GET, or POST if there is a body. A failure has the server's reason and a `status`. */
export async function ask(path, body, type = "application/json") {
  const headers = body === undefined ? {} : { "Content-Type": type };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  const method = body === undefined ? "GET" : "POST";
  const signal = AbortSignal.timeout(method === "GET" ? 10_000 : 60_000);
  const response = await fetch(path, { method, headers, body, signal });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
