from django import template

from movielens.common.context import last_read_site

register = template.Library()
register.simple_tag(last_read_site)
