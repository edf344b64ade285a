title: GQA's object classes and attribute groups
licence: MIT
citation: Liang, Jiang and Liu, GraphVQA, https://github.com/codexxxl/GraphVQA; the vocabulary is GQA's (Hudson and Manning, 2019)
layout: Two JSON objects, each from a class or group to its words. Tests check the built-in word lists against them.
files:
  gqa_attribute_hierarchy.json: {hash: 4eb5ff632d57781078388e4869ea7125291ae7bc20b0074dfced771dfffd4393, url: "https://raw.githubusercontent.com/codexxxl/GraphVQA/16da6a024a2e8d050ad9f957449ff0670e9dc804/meta_info/attribute_hierarchy.json"}
  gqa_class_hierarchy.json: {hash: efe937de8b5224c3d81b29314e2da6642ab871264cb3e5ef39fa4d475e054b0a, url: "https://raw.githubusercontent.com/codexxxl/GraphVQA/16da6a024a2e8d050ad9f957449ff0670e9dc804/meta_info/class_hierarchy.json"}
