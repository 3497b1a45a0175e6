"""The default privacy text, shown until staff write their own. Update it when the site stores more."""

MODEL_TEXT = """\
# If you only browse
A search for a tag, or opening a tag’s page, is recorded without your name or network address. To enforce \
its limits, the site counts requests for a short time under a scrambled form of that address. The web \
server’s log may hold the address itself, and the pages that you opened.

Cookies keep you signed in, protect forms, and keep your place in a task. Pages load nothing from other \
sites.

# If you have an account
We keep your username, a hash of your password, when you joined and last signed in, and your email address \
and API token if you have them. We write to you only to reset your password, to confirm an address, or to \
invite you to a survey, from which you can unsubscribe.

We record your tags, thumbs, survey ratings, reports and tag searches, the tags suggested to you, and \
those that you turned down. They teach the site which tags to show. Anyone can see your tags, but not that \
they are yours. The site’s staff can see who did what, and keep a record of their own actions, such as \
suspending an account.

# Studies
During a study we record which tags you are shown and how you thumb them. Results and data may be \
published, with a number or pseudonym in place of your name and without your email address. You can opt \
out on your account page. Some studies ask first, and then we keep your answer.

A panel study needs no account. Its first page says what it records.

# Seeing and deleting your data
On your account page you can download your data, or delete your account. Deleting removes your login, \
email address, token, searches and suggestions. You choose whether your tags, thumbs, ratings and reports \
go too, or stay without your name. The lists that a study showed you and your consents stay without your \
name, and a finished study keeps its result under pseudonyms.

If staff made a sign-up link for you, their note of whom it was for stays too.

The site’s backups keep a deleted account until they age out."""
