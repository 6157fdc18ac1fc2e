from django import template

from training.runs.versions import load_recipe
from training.serving.downloads import offers

register = template.Library()
register.filter("download_offers", offers)
register.filter("engine_of", lambda version: load_recipe(version).engine)
