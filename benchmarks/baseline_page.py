"""The page that `benchmarks.dashboard` compares with: cached labels, a slider and `px.scatter`."""

import os

import numpy as np
import pandas as pd
import plotly.express as px
import streamlit as st
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA


@st.cache_resource
def fit_models() -> tuple[np.ndarray, dict[int, np.ndarray]]:
    values = pd.read_csv(os.environ["COTERIE_FILE"]).to_numpy()
    labels = {k: KMeans(k, random_state=0).fit(values[:10_000]).predict(values) for k in range(2, 13)}
    return PCA(2).fit_transform(values), labels


coordinates, labels = fit_models()
k = st.slider("Number of clusters (k)", 2, 12, 4)
st.plotly_chart(px.scatter(x=coordinates[:, 0], y=coordinates[:, 1], color=labels[k].astype(str)))
