"""What all requests and answers share."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """A request's body. A misspelt key is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    detail: str


class TaskId(BaseModel):
    id: str
