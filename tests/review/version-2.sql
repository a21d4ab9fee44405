-- A review store as format 2 wrote it. Every later release must open it: do not edit.
PRAGMA application_id = 1298486088;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE articles (
    review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    position INTEGER NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0,
    certainty REAL NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    suggested TEXT NOT NULL, -- JSON: [[ui, name, score, major, [qualifier]]]
    article TEXT NOT NULL, labels TEXT NOT NULL DEFAULT '{}', -- JSON: id, title, abstract, journal, year, pmid, doi, perhaps keywords
    PRIMARY KEY (review, position)
);
INSERT INTO "articles" VALUES(1,0,1,9.99899999999999899991e-01,'ok','A study of malaria in patients','[["D008288","Malaria",0.9999,true,["diagnosis"]],["D006801","Humans",0.9999,false,[]],["D007328","Insulin",0.9999,false,[]]]','{"id":"text","title":"A study of malaria in patients","abstract":"We compared patients with malaria and a bednet. We report a case. We studied zorbamab.","journal":"","year":null,"pmid":"","doi":"","keywords":[]}','{"publication_types":[["D002363","Case Reports",0.9999,""]],"concepts":[["C900001","zorbamab",0.9999,"chemical"]]}');
CREATE TABLE chunks (
    review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (review, number)
);
CREATE TABLE decisions (
    review INTEGER NOT NULL,
    position INTEGER NOT NULL,
    ui TEXT NOT NULL,
    name TEXT NOT NULL,
    major INTEGER,
    qualifiers TEXT NOT NULL, -- JSON
    verdict TEXT NOT NULL, part TEXT NOT NULL DEFAULT 'headings', kind TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (review, position, ui),
    FOREIGN KEY (review, position) REFERENCES articles ON DELETE CASCADE
);
INSERT INTO "decisions" VALUES(1,0,'C900005','Pale Marsh syndrome',NULL,'[]','accepted','concepts','disease');
INSERT INTO "decisions" VALUES(1,0,'D002363','Case Reports',NULL,'[]','rejected','publication_types','');
INSERT INTO "decisions" VALUES(1,0,'D016454','Review',NULL,'[]','accepted','publication_types','');
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    mesh_year INTEGER,
    state TEXT NOT NULL DEFAULT 'indexing',
    error TEXT NOT NULL DEFAULT '',
    warnings TEXT NOT NULL DEFAULT '[]' -- JSON
);
INSERT INTO "reviews" VALUES(1,'A study of malaria in patients','2027-01-04T13:55:59Z',2024,'ready','','[]');
CREATE INDEX by_certainty ON articles (review, certainty, position, reviewed);
CREATE INDEX by_reviewed ON articles (review, reviewed, position);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('reviews',1);
COMMIT;
