from django import template

from training.serving.downloads import offers

register = template.Library()
register.filter("download_offers", offers)
