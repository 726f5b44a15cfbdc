from mtls_spark.method.edits import Anchor, Edit
from mtls_spark.store.corrections.edits import read_edits, record_edit
from mtls_spark.store.folder import Folder


def test_an_edit_of_format_2_is_told_from_one_of_a_story_and_one_of_a_topic(tmp_path):
    folder = Folder.at(str(tmp_path))
    rename = {"kind": "rename", "arguments": ["dam"], "who": "ana", "when": "2024-03-09T08:00:00Z", "text": "Ours"}
    anchor = {"timeline_id": "dam", "identities": ["a", "b"], "until": "2024-03-08", "split_off": False}
    rest = {"number": 1, "anchors": [anchor], "text_from": [], "article": "", "text_key": ""}
    folder.write_sealed("edits/000001.json", rename | rest)
    for is_story in (True, False):
        record_edit(folder, Edit(**rename, anchors=[Anchor(**anchor, is_story=is_story)]))
    assert [edit.anchors[0].is_story for edit in read_edits(folder).in_force] == [None, True, False]
