# For `--sdm conda`. Jobs take the libraries from here, and kinmt itself from the run that starts them.
channels:
  - conda-forge
dependencies:
  - python =3.15
  - pip
  - pip:
      - babel==2.19.0
      - ctranslate2==4.9.6
      - fasttext-community==0.11.9
      - huggingface_hub==2.10.0
      - Jinja2==3.1.6
      - numpy==2.6.0
      - pydantic==2.14.4
      - RapidFuzz==4.1.0
      - regex==2027.1.8
      - requests==2.34.2
      - ruamel.yaml==0.19.1
      - sacrebleu==2.6.0
      - sacremoses==0.2.0
      - safetensors==0.8.0
      - scipy==1.18.1
      - sentencepiece==0.2.3
      - tensorboardX==2.6.5
      - tokenizers==0.23.3
      - torch==2.16.0
      - xopen==2.1.0
