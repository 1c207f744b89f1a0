"""Failures that the user can fix. The command line prints their message and exits with their code."""


class UnshillError(Exception):
    """A failure whose message names the cause, and holds no review text, user id or secret."""

    exit_code = 1


class SettingError(UnshillError):
    """A setting is missing or wrong, or an extra is not installed."""

    exit_code = 2


class InputError(UnshillError, ValueError):
    """A file or a review cannot be used as it is."""

    exit_code = 3


class BundleError(UnshillError):
    """A model bundle is missing, damaged or of a newer format."""

    exit_code = 4


class ServiceError(UnshillError):
    """Kafka, the model store or the schema registry refused us or cannot be reached."""

    exit_code = 5
