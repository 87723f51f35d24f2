// The page that the first start's link opens, and on which people sign in.

#include "http/routes/routes.h"

namespace fwk::http {
namespace {

// The link's secret follows `#`, so that it reaches no proxy's log.
constexpr std::string_view kSignInPage = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Faultwake</title>
<body style="font: 1rem/1.5 system-ui; max-width: 24rem; margin: 4rem auto; padding: 1rem"><main>
<h1>Faultwake</h1>
<form method="post" style="display: grid; gap: 1rem">
<label style="display: grid">Name <input name="name" autocomplete="username" required></label>
<label style="display: grid">Password <input name="password" type="password" required></label>
<button>Sign in</button>
</form>
<p role="status"></p>
<p hidden><a href="api/SuperSearch/">This week's crashes</a> and <a href="api/v1/openapi.json">the API</a></p>
</main><script src="sign-in.js"></script></html>
)html";

constexpr std::string_view kSignInScript = R"js(const form = document.forms[0];
const [outcome, links] = document.querySelectorAll("p");
const token = location.hash.slice(1);
if (token) form.querySelector("button").textContent = "Create the first account";
form.onsubmit = async (event) => {
  event.preventDefault();
  const body = JSON.stringify({ ...Object.fromEntries(new FormData(form)), ...(token && { token }) });
  const reply = await fetch(token ? "api/v1/setup" : "api/v1/session", { method: "POST", body });
  const answer = await reply.json();
  outcome.textContent = reply.ok ? `Signed in as ${answer.name}.` : answer.error;
  links.hidden = !reply.ok;
  if (reply.ok) form.remove();
};
)js";

Result<Response> get_sign_in_page(service::Service& /*service*/, Request& /*request*/) {
  return Response{
      .content_type = "text/html; charset=utf-8",
      .body = std::string(kSignInPage),
      .headers = {{"Content-Security-Policy",
                   "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"}}};
}

Result<Response> get_sign_in_script(service::Service& /*service*/, Request& /*request*/) {
  return Response{.content_type = "text/javascript", .body = std::string(kSignInScript)};
}

}  // namespace

Routes sign_in_page_routes() {
  return {{"GET", "/", Access::kOpen, get_sign_in_page, "The sign-in page"},
          {"GET", "/sign-in.js", Access::kOpen, get_sign_in_script, "Its script"}};
}

}  // namespace fwk::http
