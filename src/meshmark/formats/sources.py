"""Where each source of records keeps its fields. A new source is a new row.

A row gives, for each field, the paths to try in order, separated by bars (see `nested`). A path
that ends in `if NAME~PATTERN` counts only where the pattern is found in the record's NAME. One
row serves a source's JSON, XML and flattened tables alike, and the usual names fill its gaps.
"""

from dataclasses import dataclass

# The usual names of each field, best first.
USUAL = {
    "id": "id|record id|article id|document id|doc id|study id|ref id|reference id|publication id"
    "|key|citation key|ut|ut unique wos id|eid|accession number|ui|covidence|application id"
    "|grant id|project id|paper id|identifier",
    "pmid": "pmid|pubmed id|medline pmid|pm|ids.pmid|external ids.pubmed|identifiers.pmid",
    "doi": "doi|di|do|item doi|doi link|doi url|ids.doi|external ids.doi|identifiers.doi",
    "title": "title|article title|document title|primary title|title primary|paper title|titles"
    "|item title|study title|project title|grant title|award title|public title|brief title"
    "|scientific title|official title|english title|title english|title en|ti|t1"
    "|titel|titre|titulo|título|titolo",
    "abstract": "abstract|abstract text|abstract note|article abstract|abstracts|paper abstract"
    "|project abstract|grant abstract|english abstract|abstract english|abstract en|ab|n2"
    "|brief summary|project summary|technical summary|summary|zusammenfassung|résumé|resumen"
    "|resumo|text|project description|description",
    "inverted_abstract": "abstract inverted index",
    "journal": "journal|journal.title|journal.name|journal book|source title|publication title"
    "|secondary title|periodical full|periodical|periodical name|container title"
    "|source title anthology title|publication name|venue|jn|so",
    "year": "year|publication year|pub year|published year|year published|year of publication|py"
    "|yr|publication date|date of publication|pub date|published date|date published|published"
    "|issued|fiscal year|award date|start date|date",
    "mesh": "headings|mesh major|mesh|mesh headings|mesh terms|mesh descriptors|mesh ids"
    "|mesh subject headings|medical subject headings",
    "subjects": "mh",  # MeSH, unless the terms look like Emtree's
    "reference": "citation",  # a line with the journal, year, volume and pages
    "authors": "author full names|authors|author|author names|author s|authors primary|creators"
    "|creator|au",
    "volume": "volume|journal volume|vl",
    "issue": "issue|journal issue|is",
    "pages": "pages|page|pagination|page range|start page|page start|first page|bp|article number"
    "|art no",
    "last_page": "end page|page end|last page|ep",
    "keywords": "keywords|author keywords|keyword|index keywords|manual tags|kw",
    "issn": "issn|sn",
    "url": "url|link",
    "language": "language|language of original document|article language|la",
    "publisher": "publisher",
    "type": "publication type|document type|item type|reference type|content type|type",
}


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    signs: tuple[tuple[str, ...], ...]  # a record with all the names of one group is from here
    paths: dict[str, str]
    has_markup: bool  # HTML or JATS in its titles and abstracts
    alternatives: bool  # a repeated abstract is a choice of texts, rather than sections of one


def _source(
    name: str, signs: str = "", has_markup: bool = False, alternatives: bool = False, **paths: str
) -> Source:
    groups = tuple(tuple(group.split("+")) for group in signs.split("|") if group)
    return Source(name, groups, paths, has_markup, alternatives)


UNKNOWN = _source("an unknown source")

# These are known by their container.
RIS = _source(
    "RIS",
    authors="AU|A1",
    journal="JF|T2|JO",
    pages="SP|C7",
    issue="IS|CP",
    url="UR|L2",
    publisher="PB|PU",
    type="TY",
)
MEDLINE = _source(
    "MEDLINE text",
    authors="FAU|AU|CN",
    journal="JT",
    volume="VI",
    issue="IP",
    pages="PG",
    keywords="OT",
    issn="IS|ISSN",
    publisher="PB",
    type="PT",
)
PUBMED_XML = _source(
    "PubMed XML",
    authors="Article.AuthorList.Author|AuthorList.Author|Book.AuthorList.Author",
    journal="Article.Journal.Title",
    volume="Article.Journal.JournalIssue.Volume",
    issue="Article.Journal.JournalIssue.Issue",
    pages="Article.Pagination.MedlinePgn|Article.Pagination.StartPage"
    "|Article.ELocationID[EIdType=pii]",
    keywords="KeywordList.Keyword",
    issn="Article.Journal.ISSN",
    language="Article.Language|Language",
    publisher="Book.Publisher.PublisherName",
    type="Article.PublicationTypeList.PublicationType|PublicationType",
)
JATS = _source(
    "JATS",
    authors="article-meta.contrib-group.contrib[contrib-type=author].name"
    "|article-meta.contrib-group.contrib.name|article-meta.contrib-group.contrib.collab",
    journal="journal-meta.journal-title-group.journal-title|journal-meta.journal-title",
    volume="article-meta.volume",
    issue="article-meta.issue",
    pages="article-meta.fpage|article-meta.elocation-id",
    last_page="article-meta.lpage",
    keywords="article-meta.kwd-group.kwd",
    issn="journal-meta.issn",
    publisher="journal-meta.publisher.publisher-name",
)
BIBTEX = _source("BibTeX", journal="journal|journaltitle|booktitle", issue="number|issue")
ENDNOTE_TAGGED = _source(
    "EndNote's tagged text",
    id="M|F",
    pmid="M if W~nlm|M if ~~pubmed|U",
    doi="R|U",
    title="T|Q",
    abstract="X",
    journal="J|B",
    year="D|8",
    authors="A",
    volume="V",
    issue="N",
    pages="P",
    keywords="K",
    issn="@",
    url="U",
    language="G",
    publisher="I",
    type="0",
)
REFWORKS_TAGGED = _source(
    "RefWorks' tagged text",
    title="T1|TT",
    journal="JF|JO",
    authors="A1",
    volume="VO",
    pages="SP",
    last_page="OP",
    keywords="K1",
    url="UL|LK",
    publisher="PB",
    type="RT",
)
COCHRANE_TEXT = _source(
    "Cochrane's text", volume="VL", issue="NO", pages="PG", keywords="KY", url="US", type="PT"
)

# These are known by the names in a record. The first that fits is taken.
SOURCES = (
    WEB_OF_SCIENCE := _source(
        "Web of Science",
        "PT+UT|PT+TI+AU+SO",
        id="UT",
        pmid="PM|UT if UT~^MEDLINE:",
        authors="AF|AU",
        pages="BP|AR",
        keywords="DE|ID",
        publisher="PU",
        type="DT",
    ),
    _source(
        "Ovid's tables and Medlars text",
        "UI+TI+SO|ORN+TI|VN+TI|DB+TI+MH",
        id="UI|AN",
        pmid="PM|UI if DB~medline|UI if RO~medline",
        title="TI|OT",
        journal="JN|JA",
        reference="SO",
        subjects="MH if DB~medline|MH if DB~^$",
        authors="FA|AU",
        keywords="KW|KF|MH if DB~^(?!.*medline).",
        issue="IP",
        issn="IS",
        pages="PG",
        language="LG",
        type="PT",
    ),
    OVID_TEXT := _source(
        "Ovid's citation text",
        "Unique Identifier+Source",
        id="Unique Identifier|Accession Number",
        pmid="PMID|Unique Identifier if Record Owner~medline|Unique Identifier if Database~medline"
        "|Unique Identifier if MeSH Subject Headings~.",
        doi="Digital Object Identifier|DOI",
        reference="Source",
        authors="Authors Full Name|Authors|Author",
        keywords="Keyword Heading|Keyword|Subject Headings",
    ),
    _source(
        "Embase",
        "Author Names+Source|Author Names+Source title|Medline PMID|PUI",
        id="PUI|Embase Accession ID",
        reference="Source",
        keywords="Author Keywords|Emtree Medical Index Terms (Major Focus)",
    ),
    _source(
        "Cochrane",
        "CENTRAL ID|Cochrane Review ID",
        id="CENTRAL ID|Cochrane Review ID",
        journal="Source",
    ),
    _source(
        "PubMed's CSV before 2020",
        "EntrezUID",
        pmid="EntrezUID",
        reference="Details|ShortDetails",
        authors="Description",
    ),
    PROQUEST := _source(
        "ProQuest",
        "ProQuest document ID|StoreId+pubtitle",
        id="ProQuest document ID|StoreId",
        pmid="PMID|Accession number if Database~medline",
        doi="DOI|digitalObjectIdentifier",
        journal="Publication title|pubtitle",
        keywords="Identifier / keyword|identifierKeywords|Subject",
        url="Document URL",
        language="Language of publication|Language",
    ),
    _source(
        "Europe PMC",
        "SOURCE+EXTERNAL_ID|pubYear+source|authorString|journalInfo",
        has_markup=True,
        id="EXTERNAL_ID|id",
        pmid="pmid|EXTERNAL_ID if SOURCE~^MED$|id if source~^MED$",
        journal="journalInfo.journal.medlineAbbreviation|journalInfo.journal.title|journalTitle",
        mesh="meshHeadingList.meshHeading",
        authors="authorList.author|authorString",
        volume="journalInfo.volume",
        issue="journalInfo.issue",
        pages="pageInfo",
        keywords="keywordList.keyword",
        issn="journalInfo.journal.issn|journalIssn",
        type="pubTypeList.pubType|pubType",
    ),
    _source(
        "OpenAlex",
        "display_name+publication_year|display_name+doi|display_name+abstract"
        "|abstract_inverted_index",
        title="title|display_name",
        journal="primary_location.source.display_name|host_venue.display_name",
        authors="authorships.author.display_name|authorships.raw_author_name",
        volume="biblio.volume",
        issue="biblio.issue",
        pages="biblio.first_page",
        last_page="biblio.last_page",
        keywords="keywords.display_name",
        issn="primary_location.source.issn_l",
    ),
    DUBLIN_CORE := _source(
        "Dublin Core",
        "header+title",
        has_markup=True,
        alternatives=True,
        id="header.identifier|identifier",
        pmid="identifier if identifier~(pubmed|pmid)",
        doi="identifier",
        title="title|alternative",
        abstract="abstract|description",
        year="issued|date",
        reference="source",
        keywords="subject",
        url="identifier",
    ),
    _source(
        "Crossref and CSL-JSON",
        "container-title|issued|DOI+publisher+member",
        has_markup=True,
        pmid="PMID|note if note~^PMID",
        journal="container-title|short-container-title|container-title-short",
        year="issued.date-parts|issued.raw|issued.literal|issued|published.date-parts"
        "|posted.date-parts|created.date-parts",
        keywords="keyword|subject",
    ),
    _source(
        "DataCite",
        "titles+publicationYear|titles+descriptions|titles+creators",
        has_markup=True,
        alternatives=True,
        id="id|header.identifier",
        doi="doi|identifier",
        title="titles[titleType=].title[titleType=]|titles.title",
        abstract="descriptions[descriptionType=Abstract].description"
        "|descriptions.description[descriptionType=Abstract]|descriptions.description",
        journal="container.title",
        authors="creators.name|creators.creator.creatorName",
        keywords="subjects.subject",
        publisher="publisher.name|publisher",
        type="types.resourceTypeGeneral|resourceType.resourceTypeGeneral",
    ),
    _source(
        "EndNote XML",
        "titles+rec-number|titles+ref-type|titles+dates|titles+contributors|titles+abstract",
        id="rec-number",
        pmid="accession-num if remote-database-provider~^nlm$"
        "|accession-num if remote-database-name~^(?!.*embase).*(pubmed|medline)"
        "|urls.related-urls.url",
        doi="electronic-resource-num",
        title="titles.title|titles.translated-title",
        journal="titles.secondary-title|periodical.full-title",
        year="dates.year|dates.pub-dates.date",
        authors="contributors.authors.author",
        issue="number",
        keywords="keywords.keyword",
        issn="isbn",
        url="urls.related-urls.url",
        type="ref-type.name",
    ),
    _source(
        "DSpace",
        "dc.title|dcterms.title",
        alternatives=True,
        id="id|uuid|header.identifier|dc.identifier.uri",
        pmid="dc.identifier.pmid",
        doi="dc.identifier.doi|dc.identifier.uri|dc.identifier",
        title="dc.title|dcterms.title|dc.title.alternative",
        abstract="dc.description.abstract|dcterms.abstract|dc.description",
        journal="dc.relation.ispartof|dc.relation.journal|dc.source",
        year="dc.date.issued|dcterms.issued|dc.date",
        mesh="dc.subject.mesh",
        authors="dc.contributor.author|dc.creator",
        keywords="dc.subject",
        url="dc.identifier.uri",
        language="dc.language.iso|dc.language",
        publisher="dc.publisher",
        type="dc.type",
    ),
    _source(
        "MODS",
        "titleInfo",
        alternatives=True,
        id="header.identifier|recordInfo.recordIdentifier",
        pmid="identifier[type=pmid]",
        doi="identifier[type=doi]",
        title="titleInfo.title",
        journal="relatedItem[type=host].titleInfo.title",
        year="originInfo.dateIssued|relatedItem.part.date",
        keywords="subject.topic",
    ),
    _source(
        "bioRxiv and medRxiv",
        "doi+author_corresponding|doi+server|preprint_doi",
        doi="doi|preprint_doi",
        title="title|preprint_title",
        abstract="abstract|preprint_abstract",
        journal="server|preprint_platform",
        year="date|preprint_date",
        authors="authors|preprint_authors",
        ignored="type|published",  # its type is "new results", and "published" a DOI
    ),
    _source(
        "ClinicalTrials.gov",
        "protocolSection|NCT Number",
        id="protocolSection.identificationModule.nctId|NCT Number",
        title="protocolSection.identificationModule.briefTitle"
        "|protocolSection.identificationModule.officialTitle",
        abstract="protocolSection.descriptionModule.briefSummary"
        "|protocolSection.descriptionModule.detailedDescription",
        year="protocolSection.statusModule.startDateStruct.date|Start Date"
        "|protocolSection.statusModule.studyFirstPostDateStruct.date|First Posted",
        keywords="protocolSection.conditionsModule.conditions|Conditions",
        url="Study URL",
        publisher="protocolSection.sponsorCollaboratorsModule.leadSponsor.name|Sponsor",
    ),
    _source(
        "NIH RePORTER",
        "appl_id|project_num|Application ID|Project Number+Project Title",
        id="appl_id|Application ID|project_num|Project Number",
        year="Fiscal Year|FY|project_start_date|Project Start Date",
        authors="principal_investigators|Contact PI / Project Leader|PI_NAMEs",
        url="project_detail_url",
        ignored="Type",
    ),
    _source(
        "360Giving",
        "Amount Awarded",
        id="Identifier|id",
        year="Award Date",
        publisher="Funding Org:Name|fundingOrganization.name",
    ),
    _source("Semantic Scholar", "paperId|corpusId", journal="journal.name|venue"),
)

# Keys whose content counts as the record's own, as in {"id": …, "attributes": {"title": …}}.
ENVELOPES = frozenset("attributes metadata meta source fields bibjson properties data".split())
