const { schema, csrf } = document.getElementById("api").dataset;

// Hide Swagger's box for the session cookie. A page can't set that cookie, so a value pasted there would be ignored.
const withoutCookieBox = {
  statePlugins: {
    auth: {
      wrapSelectors: {
        shownDefinitions: (shown) => () => shown() && shown().filter((box) => !box.has("cookieAuth")),
      },
    },
  },
};

SwaggerUIBundle({
  url: schema,
  dom_id: "#api",
  validatorUrl: null,
  defaultModelsExpandDepth: -1,
  plugins: [withoutCookieBox],
  requestInterceptor(request) {
    const { headers } = request;
    headers["X-CSRFToken"] = csrf;
    if (headers.Authorization) headers.Authorization = headers.Authorization.trim().replace(/^(token\s+)?/i, "Token ");
    return request;
  },
});
