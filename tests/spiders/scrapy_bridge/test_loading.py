import importlib
import subprocess
import sys

import pytest

from streamspider.cli.job import with_handler
from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError
from streamspider.model import Seed
from streamspider.spiders import scrapy_bridge
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.loading import load_function, read_sources, spider_name
from tests.spiders.scrapy_bridge.handling import IN_A_JOB, handle, source

OURS = (
    'from streamspider import Spider\nspider = Spider("ours")\n@spider.stage\ndef page(r): pass\n'
)
SCRIPT = "from scrapy.crawler import CrawlerProcess\ndef main(): CrawlerProcess().start()"
PROJECT = {
    "scrapy.cfg": "[settings]\ndefault = mall.settings\n",
    "prices.py": "UNIT = 'yuan'\n",
    "run.py": "from scrapy.cmdline import execute\nexecute(['scrapy', 'crawl', 'tea'])\n",
    "ours.py": OURS,
    "mall/__init__.py": "",
    "mall/start.txt": "http://shop.test/from-a-file",
    "mall/settings.py": "SPIDER_MODULES = ['mall.spiders']\nDOWNLOAD_DELAY = 3\n"
    "ITEM_PIPELINES = {'tidy.units.AddUnit': 1}\n",
    "mall/items.py": "import scrapy\nclass Tea(scrapy.Item):\n"
    "    name = scrapy.Field()\n    unit = scrapy.Field()\n",
    "mall/base.py": "import scrapy\nclass Base(scrapy.Spider):\n    pass\n",
    "mall/spiders/__init__.py": "",
    "mall/spiders/broken.py": "import absent_module\n",
    "mall/spiders/news.py": "from ..base import Base\nclass News(Base):\n    name = 'news'\n",
    "mall/spiders/drinks/tea.py": "from pathlib import Path\nimport mall.base\n"
    "from ... import items\n"
    "class TeaSpider(mall.base.Base):\n    name = 'tea'\n"
    "    start_urls = (Path(__file__).parents[2] / 'start.txt').read_text().split()\n"
    "    def parse(self, response):\n        yield items.Tea(name='green')\n",
    "tidy/__init__.py": "",
    "tidy/units.py": "import prices\nfrom mall.items import Tea\nclass AddUnit:\n"
    "    def process_item(self, item, spider):\n"
    "        return Tea(item, unit=prices.UNIT) if isinstance(item, Tea) else item\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in PROJECT.items():
        (path := tmp_path / "my project" / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_text(text, "utf-8-sig" if name != "mall/start.txt" else None, newline="\r\n")
    monkeypatch.chdir(tmp_path / "my project" / "mall")
    return tmp_path / "my project"


def prepared(spider, spiders="", **options):
    worker = WorkerOptions(spiders=str(spiders))
    task, sources, _ = with_handler(TaskOptions(spider=str(spider), **options), worker)
    return task, Catalog(sources, IN_A_JOB)


@pytest.mark.parametrize(
    ("spider", "spiders"),
    [("tea", ""), ("spiders/drinks/tea.py", ""), ("tea", "spiders"), ("tea", "..")],
)
def test_a_spider_of_a_project_has_its_items_pipelines_and_settings(project, spider, spiders):
    task, catalog = prepared(spider, spiders)
    handler = catalog.handler(task)
    assert (task.spider, handler.options["delay"]) == ("tea", 3)
    assert [one.url for one in handler.start(Seed())] == ["http://shop.test/from-a-file"]
    assert handle(handler).items == [{"name": "green", "unit": "yuan"}]
    assert "mall" not in sys.modules


def test_a_projects_folder_gives_all_its_spiders_and_ours_beside_them(project):
    _, catalog = prepared("pages", project)
    assert catalog.names() == ["pages", "news", "ours", "scrapy-news", "tea"]
    assert [one.partition(" line")[0] for one in catalog.problems] == [
        "my project/mall/spiders/broken.py"
    ]
    assert list(read_sources(project / "ours.py")) == ["ours.py"]


def test_a_name_that_the_project_lacks_is_refused_with_those_that_it_has(project):
    with pytest.raises(
        InputError, match=r"it has scrapy-news, tea; not loaded: .*broken.py line 1"
    ):
        prepared("teas")


def test_a_built_in_name_that_the_project_uses_too_is_pointed_out(project, capsys):
    assert prepared("news")[0].spider == "news"
    assert "give --spider spiders/news.py" in capsys.readouterr().err
    assert prepared("spiders/news.py")[0].spider == "scrapy-news"


def test_a_projects_settings_and_several_workers_are_warned_of(project, capsys):
    with (project / "mall/settings.py").open("a") as settings:
        settings.write("ROBOTSTXT_OBEY = False")
    with_handler(TaskOptions(spider="tea"), WorkerOptions(workers=2))
    said = capsys.readouterr().err
    assert "ROBOTSTXT_OBEY = False has no effect" in said
    assert "each of the 2 workers has its own instance" in said
    with_handler(TaskOptions(), WorkerOptions(spiders=str(project)), long_lived=True)
    said = capsys.readouterr().err
    assert said.count("ROBOTSTXT_OBEY") == 1
    assert "scrapy-news, tea: ROBOTSTXT_OBEY = False has no effect" in said


def test_an_action_in_a_project_can_import_it(project):
    (project / "done.py").write_text(
        "from mall import settings\ndef f(): return settings.DOWNLOAD_DELAY"
    )
    assert load_function(read_sources(project / "done.py"), "../done.py:f")() == 3


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("scrapy.cfg", "default = x", "cannot read .*scrapy.cfg: File contains no section"),
        ("scrapy.cfg", "[settings]\ndefault = mal.settings", 'no settings module "mal.settings"'),
        ("mall/settings.py", "\n1 / 0", "mall/settings.py line 2: ZeroDivisionError"),
        ("tidy/units.py", "", "ITEM_PIPELINES names tidy.units.AddUnit, which does not exist"),
        ("mall/spiders/twin.py", PROJECT["mall/spiders/news.py"].replace("news", "tea"), "one of"),
    ],
)
def test_a_mistake_in_a_project_is_named(project, file, text, message):
    (project / file).write_text(text)
    with pytest.raises(InputError, match=message):
        prepared("tea")


def test_a_file_with_several_spiders_needs_a_choice(tmp_path):
    text = source("") + "class Base(scrapy.Spider): pass\nclass Mall(Base): name = 'mall.test'\n"
    (tmp_path / "shop.py").write_text(text)
    (tmp_path / "ours.py").write_text(OURS)
    with pytest.raises(InputError, match=r"choose one of shop, mall.test with --spiders"):
        spider_name(tmp_path / "shop.py")
    assert prepared("shop", tmp_path)[1].names()[2:] == ["mall.test", "ours", "shop"]
    (tmp_path / "chosen.py").write_text("from shop import Mall as spider\n")
    assert spider_name(tmp_path / "chosen.py") == "mall.test"


@pytest.mark.parametrize("path", ["marks.Mark", "shop.Mark", "__main__.Mark"])
def test_a_lone_file_finds_the_pipeline_that_it_names(tmp_path, path):
    pipeline = "class Mark:\n    def process_item(self, item): return {'marked': True}\n"
    (tmp_path / "marks.py").write_text(pipeline)
    body = f"custom_settings = {{'ITEM_PIPELINES': {{'{path}': 1}}}}\ndef parse(s, r): return {{}}"
    (tmp_path / "shop.py").write_text(source(body, pipeline * (path != "marks.Mark")))
    task, catalog = prepared(tmp_path / "shop.py")
    assert handle(catalog.handler(task)).items == [{"marked": True}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source("", SCRIPT) + "main()", "line 3: this starts Scrapy's own engine"),
        (source("") + "import scrapy.cmdline as c; c.execute()", "line 6: this starts Scrapy's"),
        (source("def __init__(self, tag): pass"), "argument: 'tag'; .* with -a NAME=VALUE"),
        (source("custom_settings = {'DOWNLOAD_DELAY': 'slow'}"), "could not convert .*slow"),
        (source("", "from .items import Tea"), "line 2: ImportError: a relative import needs"),
    ],
)
def test_a_mistake_in_a_lone_file_is_named(tmp_path, text, message):
    (tmp_path / "shop.py").write_text(text)
    with pytest.raises(InputError, match=message):
        task, catalog = prepared(tmp_path / "shop.py")
        assert catalog.handler(task).hosts


def test_only_a_scrapy_spider_takes_arguments(tmp_path):
    (tmp_path / "ours.py").write_text(OURS)
    for spider in "pages", tmp_path / "ours.py":
        with pytest.raises(InputError, match="-a is for Scrapy spiders"):
            prepared(spider, arguments="tag=tea")


def test_without_the_extra_a_message_says_how_to_install_it_and_others_import_nothing(tmp_path):
    (tmp_path / "shop.py").write_text(source(""))
    (tmp_path / "ours.py").write_text(OURS)
    program = """if True:
        import sys
        from streamspider.spiders.loading import spider_name
        spider_name("ours.py")
        assert not [name for name in sys.modules if "scrapy" in name or "twisted" in name]
        sys.modules["scrapy"] = None
        spider_name("shop.py")
    """
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert run.stderr.decode().strip().endswith("uv tool install --python 3.11 '.[scrapy]'")


def test_a_lone_file_finds_the_data_beside_it_from_any_folder(tmp_path):
    reading = "URLS = open(__file__.replace('words.py', 'urls.txt')).read().split()"
    (tmp_path / "words.py").write_text(reading)
    (tmp_path / "urls.txt").write_text("http://listed.test/")
    (tmp_path / "shop.py").write_text(source("start_urls = URLS", "from words import URLS"))
    task, catalog = prepared(tmp_path / "shop.py")
    assert catalog.handler(task).hosts == ["listed.test"]


def test_an_old_scrapy_is_named(monkeypatch):
    monkeypatch.setattr("scrapy.version_info", (2, 11, 2))
    with pytest.raises(InputError, match=r"2\.19 or later is needed"):
        importlib.reload(scrapy_bridge)
