import pytest

from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.pipeline.views import create_views, register_in_catalog
from mtls_spark.store.reader import open_run

pytestmark = pytest.mark.spark


def test_temporary_views_show_the_public_columns_of_the_run_named(spark, news):
    session = spark.newSession()
    assert create_views(session, news, run_id=1) == "run-1"
    for table, schema in open_run(news).schemas.items():
        assert session.table(table).columns == schema.names
    assert session.table("timelines").count() == 2
    with pytest.raises(UsageError, match="no run 7"):
        create_views(session, news, "7")


def test_catalog_views_move_to_each_new_run_and_other_sessions_see_them(spark, news, tmp_path):
    spark.sql(f"CREATE DATABASE newsroom LOCATION '{tmp_path.as_uri()}'")
    try:
        for number, stories in [("1", 2), ("2", 3)]:
            register_in_catalog(spark, open_run(news, number), "newsroom")
            assert spark.newSession().table("newsroom.timelines").count() == stories
        assert spark.table("newsroom.texts").columns == ["article_id", "text"]
    finally:
        spark.sql("DROP DATABASE newsroom CASCADE")


def test_a_database_that_cannot_be_made_is_named_and_the_run_stands(spark, news):
    with pytest.raises(MtlsError, match="run-2 is published, but its views could not be made in no`; such"):
        register_in_catalog(spark, open_run(news), "no`; such")
