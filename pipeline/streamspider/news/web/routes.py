"""All routes of news."""

from fastapi import APIRouter

from streamspider.news.web import articles, picking, reread, sites

router = APIRouter()
router.include_router(sites.router)
router.include_router(picking.router)
router.include_router(articles.router)
router.include_router(reread.router)
