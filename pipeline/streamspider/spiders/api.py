"""What a user's spider file is written with."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, overload

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError
from streamspider.model import Json, RenderChoice, Request, Seed
from streamspider.plugins import RESERVED_NAMES
from streamspider.spiders.extras import with_extras
from streamspider.spiders.outputs import Form, Stage, stage_name, with_body
from streamspider.spiders.plans import Choice, checked_choice

if TYPE_CHECKING:
    import requests

    from streamspider.spiders.response import Response

_NAME = re.compile(r"\w[\w-]{0,63}", re.ASCII)

StageFunction = TypeVar("StageFunction", bound="Callable[[Response], Any]")
StartFunction = TypeVar("StartFunction", bound=Callable[[Seed], Any])
SessionFunction = TypeVar("SessionFunction", bound="Callable[[], requests.Session]")

# Set while a spider's file runs: it travels as text, so it cannot open the file beside it.
config_of_running_file: ContextVar[Json] = ContextVar("config_of_running_file")


class Spider:
    """A named series of stages. `config` holds the TOML file named like the spider's file.

    A `checker`'s items are the faults that it finds, so few items or many failed pages give no
    warning. The other keywords are task options, for each task that does not set them itself.
    """

    def __init__(
        self,
        name: str,
        *,
        delay: float | None = None,
        scope: str | None = None,
        headers: Mapping[str, str] | Sequence[str] | None = None,
        download: str | Sequence[str] | None = None,
        render: str | bool | None = None,
        checker: bool = False,
    ) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a spider; use letters, digits, - and _")
        if name in RESERVED_NAMES:
            raise InputError(f'"{name}" is a built-in spider; choose another name')
        if isinstance(headers, Mapping):
            if unset := [header for header, value in headers.items() if value is None]:
                raise InputError(f"the header {unset[0]} is None: give it a value, or leave it out")
            headers = [f"{header}: {value}" for header, value in headers.items()]
        given = {"delay": delay, "scope": scope, "headers": headers, "download": download}
        self._options = {option: value for option, value in given.items() if value is not None}
        if mode := _choice(render):
            if not isinstance(mode, str):
                raise InputError("a Render(...) belongs to a stage: @spider.stage(render=...)")
            self._options["render"] = mode
        try:
            TaskOptions.from_user(self._options)
        except InputError as error:
            raise InputError(str(error).removeprefix("--")) from None
        self.name = name
        self.config: Json = config_of_running_file.get({})
        self._is_checker = checker
        self._stages: dict[str, Callable[[Response], Any]] = {}
        self._back_to: dict[str, tuple[str, ...]] = {}
        self._sees_errors: set[str] = set()
        self._render: dict[str, Choice] = {}
        self._watching: dict[str, tuple[Sequence[str], Sequence[str]]] = {}
        self._start: Callable[[Seed], Any] | None = None
        self._session: Callable[[], requests.Session] | None = None

    @overload
    def stage(self, function: StageFunction, /) -> StageFunction: ...

    @overload
    def stage(
        self,
        /,
        *,
        back_to: Stage | Sequence[Stage] = (),
        errors: bool = False,
        render: RenderChoice = None,
        key: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
    ) -> Callable[[StageFunction], StageFunction]: ...

    def stage(
        self,
        function: Any = None,
        /,
        *,
        back_to: Stage | Sequence[Stage] = (),
        errors: bool = False,
        render: RenderChoice = None,
        key: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
    ) -> Any:
        """Adds a stage, named after its function, that yields items and requests.

        It may request itself, later stages, and the earlier ones named in `back_to`. With `errors`
        it also gets the requests that have failed for good, and `response.error` says why.
        `render` holds for each request for it that does not say otherwise.
        For a watch, the fields in `key` identify an item, and those in `ignore` are not compared.
        """
        choice, watching = _choice(render), (_fields("key", key), _fields("ignore", ignore))

        def add(function: Any) -> Any:
            self._add_stage(function, back_to, errors, choice)
            self._watching[function.__name__] = watching
            return function

        return add if function is None else add(function)

    def _add_stage(
        self, function: Any, back_to: Stage | Sequence[Stage], errors: bool, render: Choice | None
    ) -> Any:
        _check(function, "stage", "response")
        name = function.__name__
        if not _NAME.fullmatch(name):
            raise InputError(f'"{name}" cannot name a stage; use ASCII letters, digits and _')
        if name in self._stages:
            raise InputError(f'two stages are named "{name}"; rename one')
        earlier = [back_to] if isinstance(back_to, str) or callable(back_to) else back_to
        names = tuple(stage_name(stage) for stage in earlier)
        for other in names:
            if other not in self._stages:
                raise InputError(f'back_to names "{other}", which is not an earlier stage')
        self._stages[name], self._back_to[name] = function, names
        if errors:
            self._sees_errors.add(name)
        if render:
            self._render[name] = render
        return function

    def start(self, function: StartFunction, /) -> StartFunction:
        """Sets the function that turns a submitted URL or keyword into its first requests."""
        _check(function, "start", "seed")
        self._start = function
        return function

    def session(self, function: SessionFunction, /) -> SessionFunction:
        """Sets the function that makes a `requests.Session`, for each task in each worker.

        It is called again when a stage raises `LoggedOut`.
        """
        _check(function, "session")
        self._session = function
        return function

    def request(
        self,
        url: str,
        stage: Stage = "",
        *,
        high: bool = False,
        meta: Json | None = None,
        context: Json | None = None,
        headers: Mapping[str, str] | None = None,
        form: Form | None = None,
        json: Any = None,
        method: str = "",
        key: str = "",
        errback: Stage | None = None,
        cookies: Mapping[str, str] | None = None,
        offsite: bool = False,
        render: RenderChoice = None,
    ) -> Request:
        """A request for the first stage, unless another is named. `form` or `json` is posted."""
        name = stage_name(stage)
        request = Request(
            url,
            name,
            high,
            method,
            headers or {},
            b"",
            meta or {},
            context or {},
            key,
            checked_choice(render),
        )
        return with_extras(with_body(request, form, json), errback, cookies, offsite)


def _choice(render: RenderChoice) -> Choice | None:
    try:
        return checked_choice(render)
    except PageError as error:
        raise InputError(str(error)) from None


def _fields(keyword: str, given: object) -> Sequence[str]:
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and all(isinstance(one, str) and one for one in names):
        return tuple(names)
    raise InputError(f'{keyword}= takes the name of a field or a list of them: {keyword}="sku"')


def _check(function: Any, decorator: str, *parameters: str) -> None:
    try:
        inspect.signature(function).bind(*parameters)
        fits = not (inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function))
    except (TypeError, ValueError):
        fits = False
    if not fits:
        raise InputError(
            f"write @spider.{decorator} above a plain function: def name({', '.join(parameters)})"
        )
