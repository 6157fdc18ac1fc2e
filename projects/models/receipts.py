from django.db import models


class FormReceipt(models.Model):
    """A form that was sent, and the reply to it. See `projects.web.repeated_forms`."""

    digest = models.CharField(max_length=64, unique=True)
    # Null while the form is being worked on. Only the request that sent the form can decrypt it.
    reply = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
