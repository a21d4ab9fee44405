"""The recipes of published systems."""

from meshmark.recipes.recipe import Recipe, Stage

_MTI = (Stage(("neighbours",)), Stage(("rules",)))
_MESH_NOW = ("linear", "lexical", "overlap", "prior")

RECIPES = (
    Recipe(
        "metalabeler",
        "MetaLabeler: a linear model for each heading, and a predicted number of headings",
        (Stage(("linear",)),),
        {"cut.threshold": 0.5},
        cuts_at_count=True,
    ),
    Recipe("mti", "After NLM's first MTI: term matches, related articles and rules", _MTI),
    Recipe(
        "mesh-now",
        "MeSH Now: neighbours, linear models and MTI's rules, ranked by LambdaMART",
        (*_MTI, Stage(_MESH_NOW, "lambdamart")),
        {"folds.used": 1},
        extra="neural",
    ),
    Recipe(
        "deepmesh",
        "DeepMeSH: the same, with neighbours and a classifier over dense vectors",
        (*_MTI, Stage(("dense", *_MESH_NOW), "lambdamart")),
        {"folds.used": 1},
        extra="neural",
    ),
    Recipe(
        "attentionmesh",
        "AttentionMeSH: a BiGRU with attention for the neighbours' headings, a threshold for each",
        (Stage(("lstm",)),),
        {
            "lstm.cell": "gru",
            "lstm.head": "own",
            "lstm.shortlist": 256,
            "lstm.heading_vectors": "random",
            "lstm.bands": False,
            "lstm.loss": "cross-entropy",
            "cut.per_heading": True,
        },
        extra="neural",
    ),
    Recipe(
        "meshprobenet",
        "MeSHProbeNet: a BiGRU, self-attentive probes and one classifier for all headings",
        (Stage(("lstm",)),),
        {
            "lstm.cell": "gru",
            "lstm.lstm_layers": 2,
            "lstm.head": "probes",
            "lstm.dense": "1024",
            "lstm.shortlist": None,
            "lstm.bands": False,
            "lstm.loss": "cross-entropy",
        },
        extra="neural",
    ),
    Recipe(
        "pubmesh",
        "PubMeSH: a BiLSTM with attention per heading, one network for each frequency band",
        (Stage(("lstm",)),),
        extra="neural",
    ),
    Recipe(
        "attention-xml",
        "AttentionXML: PubMeSH's network as one model, with heading vectors learnt from scratch",
        (Stage(("lstm",)),),
        {"lstm.bands": False, "lstm.heading_vectors": "random", "lstm.loss": "cross-entropy"},
        extra="neural",
    ),
    Recipe(
        "bertmesh",
        "BERTMeSH: a fine-tuned transformer with attention per heading",
        (Stage(("bert",)),),
        extra="neural",
    ),
    Recipe(
        "gnn",
        "GraphSAGE link prediction as published, which false headings swamp",
        (Stage(("graph",), keep=2048),),  # the paper's cut passed about 800 an article
        {"cut.threshold": 0.5},
        extra="neural",
    ),
    Recipe(
        "gnn-linked",
        "GraphSAGE with new articles linked into the graph, and every heading as a negative",
        (Stage(("graph",)),),
        {
            "graph.encoder": "sentence-transformers/all-MiniLM-L6-v2",
            "graph.own_edges": False,
            "graph.borrowed": None,
            "graph.negatives": "all",
            "graph.neighbour_edges": True,
            "graph.term_edges": True,
            "graph.parent_edges": True,
            "graph.decoder": "edges",
            "graph.schedule": "cosine",
            "graph.warmup": 0.05,
        },
        extra="neural",
    ),
)
